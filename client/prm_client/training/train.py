"""Training a step classifier on a downloaded `trl_prm` export."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import torch
from transformers import DataCollatorForTokenClassification, Trainer, TrainingArguments, set_seed

from prm_client.errors import SettingError
from prm_client.training.data import MANIFEST, NOTE, Note, rows_of
from prm_client.training.model import StepClassifier

NO_LOSS = -100
TOKENS_AT_ONCE = 4096  # the rest of a batch is accumulated


@dataclass
class Trained:
    folder: Path
    steps: int
    windows: int
    max_length: int
    loss: float
    validation_loss: float | None


def _examples(classifier: StepClassifier, data: Path, side: str) -> list[dict[str, list[int]]]:
    examples = []
    for row in rows_of(data, side):
        for window in classifier.windows(row.prompt, row.completions):
            labels = [NO_LOSS] * len(window.tokens)
            for step, place in window.ends.items():
                labels[place] = int(row.labels[step])
            examples.append({"input_ids": window.tokens, "labels": labels})
    return examples


def train(
    data: Path,
    output: Path,
    model: str,
    *,
    max_length: int | None = None,
    epochs: float = 2,
    learning_rate: float = 2e-5,
    batch_size: int = 8,
    seed: int = 0,
) -> Trained:
    """With a validation side, the epoch that does best on it is the one that is saved."""
    if next(rows_of(data, "train"), None) is None:
        raise SettingError(f"{data} has no rows to train on. Label some traces, then pull again.")
    set_seed(seed)
    classifier = StepClassifier(model, max_length)
    examples, validation = (_examples(classifier, data, side) for side in ("train", "validation"))
    on_gpu, each_epoch = torch.cuda.is_available(), "epoch" if validation else "no"
    most = max(TOKENS_AT_ONCE // classifier.layout.size, 1)
    at_once = max(size for size in range(1, most + 1) if batch_size % size == 0)
    output.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=output) as checkpoints:
        arguments = TrainingArguments(
            checkpoints,
            num_train_epochs=epochs,
            learning_rate=learning_rate,
            warmup_steps=0.1,
            per_device_train_batch_size=at_once,
            per_device_eval_batch_size=at_once,
            gradient_accumulation_steps=batch_size // at_once,
            bf16=on_gpu and torch.cuda.is_bf16_supported(),
            gradient_checkpointing=on_gpu and classifier.model.supports_gradient_checkpointing,
            dataloader_pin_memory=on_gpu,
            eval_strategy=each_epoch,
            save_strategy=each_epoch,
            save_only_model=True,
            save_total_limit=1,
            load_best_model_at_end=bool(validation),
            prediction_loss_only=True,
            seed=seed,
            report_to="none",
        )
        trainer = Trainer(
            classifier.model,
            arguments,
            DataCollatorForTokenClassification(classifier.tokenizer),
            examples,
            validation or None,
            processing_class=classifier.tokenizer,
        )
        loss = trainer.train().training_loss
    trainer.save_model(str(output))
    note = Note(classifier.layout.size, hashlib.sha256((data / MANIFEST).read_bytes()).hexdigest())
    (output / NOTE).write_bytes(msgspec.json.encode(note))
    steps = sum(label != NO_LOSS for example in examples for label in example["labels"])
    return Trained(output, steps, len(examples), note.max_length, loss, trainer.state.best_metric)
