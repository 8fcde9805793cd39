"""Ready settings for the servers that judges run on. `docs/judges.md` names their sources."""

from dataclasses import dataclass, field
from typing import Any

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

OTHER = "other"
MAX_TOKENS, MAX_COMPLETION_TOKENS = "max_tokens", "max_completion_tokens"


@dataclass(frozen=True)
class Provider:
    title: str | Promise
    advice: str | Promise
    settings: dict[str, Any] = field(default_factory=dict)  # of a new judge
    # The older name is the default: a server that does not know the newer one may ignore it.
    limit_field: str = MAX_TOKENS
    takes_schema: bool = True
    extra_body: dict[str, Any] = field(default_factory=dict)


PROVIDERS = {
    "openai": Provider(
        "OpenAI",
        _("Reasoning models may refuse a temperature, so leave it empty."),
        {"base_url": "https://api.openai.com/v1", "reply_tokens": 16_000},
        MAX_COMPLETION_TOKENS,
    ),
    "azure": Provider(
        "Azure",
        _(
            "The endpoint is https://RESOURCE.openai.azure.com/openai/v1, or a deployment's "
            "address with its ?api-version=. The model is the name of the deployment."
        ),
        {"reply_tokens": 16_000},
        MAX_COMPLETION_TOKENS,
    ),
    "anthropic": Provider(
        "Anthropic",
        _("This endpoint ignores a JSON schema, so only the prompt asks for the reply's format."),
        {"base_url": "https://api.anthropic.com/v1", "structured": False, "reply_tokens": 8000},
        takes_schema=False,
    ),
    "gemini": Provider(
        "Gemini",
        _("The model's thinking is counted as output tokens."),
        {
            "base_url": "https://generativelanguage.googleapis.com/v1beta/openai",
            "reply_tokens": 16_000,
        },
        MAX_COMPLETION_TOKENS,
    ),
    "openrouter": Provider(
        "OpenRouter",
        _("Write the model with its maker, as in maker/model."),
        {"base_url": "https://openrouter.ai/api/v1", "reply_tokens": 8000},
        # It would otherwise cut the middle out of a prompt that is too long for a small model.
        extra_body={"plugins": [{"id": "context-compression", "enabled": False}]},
    ),
    "mistral": Provider(
        "Mistral",
        _("The prompt and the longest reply together must fit the model's context."),
        {"base_url": "https://api.mistral.ai/v1", "reply_tokens": 8000},
    ),
    "vllm": Provider(
        "vLLM",
        _("Set the context size to the server's --max-model-len."),
        {"base_url": "http://localhost:8000/v1"},
    ),
    "ollama": Provider(
        "Ollama",
        _(
            "Ollama shortens long prompts without saying so. Set the context size to what "
            "“ollama ps” shows, and raise that with OLLAMA_CONTEXT_LENGTH."
        ),
        {
            "base_url": "http://localhost:11434/v1",
            "context_tokens": 4096,
            "reply_tokens": 1024,
            "concurrency": 1,
        },
    ),
    OTHER: Provider(_("Other"), _("Any server with an OpenAI-compatible API, such as llama.cpp.")),
}


def provider_choices() -> list[tuple[str, Any]]:
    return [(name, provider.title) for name, provider in PROVIDERS.items()]
