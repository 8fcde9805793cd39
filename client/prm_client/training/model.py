"""A model of the hub or a folder, as a classifier of steps: wrong (0) or good (1)."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

from prm_client.errors import SettingError
from prm_client.training.data import NOTE, Note
from prm_client.training.windows import Layout, Window

DEFAULT_LENGTH = 4096
LABELS = {0: "wrong", 1: "good"}


class StepClassifier:
    def __init__(self, name: str, max_length: int | None = None) -> None:
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(name)
            self.model = AutoModelForTokenClassification.from_pretrained(
                name, id2label=LABELS, dtype=torch.float32, ignore_mismatched_sizes=True
            )
        except (OSError, ValueError) as error:
            raise SettingError(f"{name} cannot be loaded: {str(error).splitlines()[0]}") from None
        tokenizer, config = self.tokenizer, self.model.config.get_text_config()
        context = getattr(config, "max_position_embeddings", None) or tokenizer.model_max_length
        ends = (tokenizer.sep_token_id, tokenizer.eos_token_id, *self._tokens(["\n"])[0][-1:])
        starts = (tokenizer.cls_token_id, tokenizer.bos_token_id)
        self.layout = Layout(
            size=min(max_length or DEFAULT_LENGTH, context, tokenizer.model_max_length),
            separator=next(token for token in ends if token is not None),
            opening=tuple(token for token in tokenizer("a").input_ids[:1] if token in starts),
            causal=self._looks_only_back(),
        )
        if tokenizer.pad_token_id is None:
            tokenizer.pad_token_id = self.layout.separator
        tokenizer.padding_side = "right"

    @classmethod
    def trained(cls, folder: Path) -> tuple["StepClassifier", Note]:
        if not (folder / NOTE).is_file():
            raise SettingError(f"{folder} holds no model that `prm train` has saved.")
        note = msgspec.json.decode((folder / NOTE).read_bytes(), type=Note)
        classifier = cls(str(folder), note.max_length)
        classifier.model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu")
        return classifier, note

    def _tokens(self, texts: Sequence[str]) -> list[list[int]]:
        """A special token's name inside a trace stays text."""
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return list(self.tokenizer(list(texts), **options).input_ids)

    @torch.no_grad()
    def _looks_only_back(self) -> bool:
        """No setting says this for every architecture, so later tokens are changed to see."""
        first, second = self.model(torch.tensor([[5, 6, 7, 8], [5, 6, 9, 10]])).logits[:, :2]
        return bool(torch.allclose(first, second, atol=1e-5))

    def windows(self, prompt: str, steps: Sequence[str]) -> Iterator[Window]:
        task, *tokens = self._tokens([prompt, *steps])
        return self.layout.windows(task, tokens)

    @torch.no_grad()
    def scores(self, prompt: str, steps: Sequence[str]) -> list[float]:
        """For each step, the probability that it is good."""
        scores = []
        for window in self.windows(prompt, steps):
            logits = self.model(torch.tensor([window.tokens], device=self.model.device)).logits[0]
            scores += logits[list(window.ends.values())].float().softmax(-1)[:, 1].tolist()
        return [round(score, 6) for score in scores]
