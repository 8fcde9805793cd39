"""A project's configuration, and the rules for answers. Nothing here needs Django."""

from importlib.resources import files

from annotations.schemes.agreement import consensus
from annotations.schemes.base import Scheme
from annotations.schemes.config import Config, Verdict
from annotations.schemes.corrections import apply_edits, changes_call, first_edited_call
from annotations.schemes.errors import AnswerError, ConfigError
from annotations.schemes.history import History
from annotations.schemes.outcome import OUTCOME_SCORES
from annotations.schemes.parsing import parse_config
from annotations.schemes.steps import Label, StepScheme
from annotations.schemes.stored import StoredAnswer

PRESETS: dict[str, str] = {
    name: (files(__name__) / "presets" / f"{name}.yaml").read_text(encoding="utf-8")
    for name in ("first_error", "per_step", "ternary", "edit")
}

__all__ = [
    "OUTCOME_SCORES",
    "PRESETS",
    "AnswerError",
    "Config",
    "ConfigError",
    "History",
    "Label",
    "Scheme",
    "StepScheme",
    "StoredAnswer",
    "Verdict",
    "apply_edits",
    "changes_call",
    "consensus",
    "first_edited_call",
    "parse_config",
]
