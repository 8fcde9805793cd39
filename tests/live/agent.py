"""A scripted agent that knows nothing of the platform: two variables connect it."""

import json

import httpx
from openai import OpenAI
from openinference.instrumentation.openai import OpenAIInstrumentor
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

CALL = {"name": "weather", "arguments": json.dumps({"city": "Oslo"})}
REPLIES = [
    {"content": None, "tool_calls": [{"id": "c1", "type": "function", "function": CALL}]},
    {"content": "Take a coat."},
]


def model(request):
    choice = {
        "index": 0,
        "finish_reason": "stop",
        "message": {"role": "assistant"} | REPLIES.pop(0),
    }
    return httpx.Response(
        200, json={"object": "chat.completion", "model": "m", "choices": [choice]}
    )


provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
OpenAIInstrumentor().instrument(tracer_provider=provider)
client = OpenAI(
    api_key="unused",
    base_url="http://127.0.0.1/v1",
    http_client=httpx.Client(transport=httpx.MockTransport(model)),
)
with provider.get_tracer("agent").start_as_current_span("run"):
    messages = [{"role": "user", "content": "What should I wear in Oslo?"}]
    first = client.chat.completions.create(model="m", messages=messages).choices[0].message
    messages.append(first.model_dump(exclude_none=True))
    messages.append({"role": "tool", "tool_call_id": "c1", "content": "4 degrees"})
    client.chat.completions.create(model="m", messages=messages)
provider.shutdown()
