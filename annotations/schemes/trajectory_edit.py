"""`trajectory_edit`: rewrite what the agent should have done."""

import json
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from annotations.schemes.base import Answer, Name, Note, Scheme, one_of
from annotations.schemes.errors import AnswerError
from annotations.schemes.steps import no_such_step
from annotations.schemes.stored import Stored, StoredEdit, StoredEdits, edits_in
from annotations.schemes.textdiff import distances, with_line_ends_of, with_newlines
from annotations.schemes.toolcalls import free_form_tools, mismatches, read_calls
from traceformats.steptext import field_text
from traceformats.trace import Trace

MAX_EDIT_LENGTH = 200_000


@dataclass(frozen=True)
class Target:
    """A text that can be edited. `step_index` is None for the final answer."""

    step_index: int | None
    field: str
    text: str
    # What the text has to remain: "calls", "json", or "" for anything.
    syntax: str = ""
    # Whether the step's recorded results answer this text.
    has_results: bool = False


class Edit(Answer):
    step_index: int | None
    field: str
    edited_text: Annotated[str, Field(max_length=MAX_EDIT_LENGTH)]
    reason: Note | None = None
    original_text: Any = None
    edit_distance_chars: Any = None
    edit_distance_words: Any = None


class EditAnswer(Answer):
    edits: list[Edit] = []


class TrajectoryEdit(Scheme):
    answer_key = "edits"

    steps_key: Name = "steps"
    step_text_key: Name = "action"
    final_answer_key: Name = "final_answer"
    editable_fields: list[Name] = Field([], max_length=20)
    show_diff: bool = True
    show_edit_distance: bool = True
    allow_reset: bool = True
    require_reason_on_edit: bool = False
    edit_final_answer: bool = False

    @property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(self.editable_fields)) or [self.step_text_key]

    def targets(self, trace: Trace) -> list[Target]:
        """Every text of the trace that gets an editor."""
        found = (self._target(trace, i, f) for i in range(len(trace.steps)) for f in self.fields)
        targets = [target for target in found if target]
        final = self._final_target(trace)
        return [*targets, final] if final and final.step_index is None else targets

    def _target(self, trace: Trace, index: int, field: str) -> Target | None:
        step = trace.steps[index]
        is_action = field in ("action", self.step_text_key)
        text = field_text(step, field)
        if text is None and is_action:
            text = field_text(step, "action")
        if text is None or field not in self.fields:
            return None
        if step.fields is not None and field in step.fields:
            syntax = "json" if isinstance(step.fields[field], dict | list) else ""
        else:
            syntax = "calls" if is_action and field != "thought" and step.calls else ""
        return Target(index, field, text, syntax, is_action and bool(step.results))

    def _final_target(self, trace: Trace) -> Target | None:
        if not self.edit_final_answer:
            return None
        text = trace.final_answer
        if trace.style == "chat" and trace.steps:
            last = trace.steps[-1]
            # The last message gets one editor: its step's, when that step has one.
            for field in ("action", self.step_text_key):
                if not last.calls and (target := self._target(trace, len(trace.steps) - 1, field)):
                    return target
            text = last.message or None
        return None if text is None else Target(None, self.final_answer_key, text)

    def _locate(self, edit: Edit, trace: Trace) -> Target:
        if edit.step_index is None:
            target = self._final_target(trace)
            if target is None:
                raise AnswerError({"step_index": "There is no final answer to edit here."})
            if edit.field != self.final_answer_key:
                raise AnswerError({"field": one_of([self.final_answer_key])})
            return target
        if not 0 <= edit.step_index < len(trace.steps):
            raise AnswerError({"step_index": no_such_step(len(trace.steps))})
        target = self._target(trace, edit.step_index, edit.field)
        if target is None:
            known = edit.field in self.fields
            message = "This step has no such field." if known else one_of(self.fields)
            raise AnswerError({"field": message})
        return target

    def _store(
        self, edit: Edit, target: Target, trace: Trace, free_form: frozenset[str], partial: bool
    ) -> StoredEdit:
        text = with_line_ends_of(target.text, edit.edited_text)
        try:
            if target.syntax == "calls":
                read_calls(text, trace, free_form)
            elif target.syntax == "json":
                json.dumps(json.loads(text), allow_nan=False)
        except RecursionError:
            raise AnswerError({"edited_text": "This is nested too deeply."}) from None
        except ValueError as error:
            prefix = "This field must stay JSON: " if target.syntax == "json" else ""
            raise AnswerError({"edited_text": f"{prefix}{error}"}) from None
        if self.require_reason_on_edit and not partial and not (edit.reason or "").strip():
            raise AnswerError({"reason": "Give a reason for this edit."})
        chars, words = distances(target.text, text)
        return {
            "step_index": target.step_index,
            "field": target.field,
            "original_text": target.text,
            "edited_text": text,
            "edit_distance_chars": chars,
            "edit_distance_words": words,
            "reason": edit.reason or "",
        }

    def derive(self, answer: Any, trace: Trace, *, partial: bool) -> StoredEdits | None:
        if answer is None and partial:
            return None
        edits: dict[tuple[int, str], StoredEdit] = {}
        errors: dict[str, Any] = {}
        free_form = free_form_tools(trace)
        for number, edit in enumerate(EditAnswer.model_validate(answer or {}).edits):
            try:
                target = self._locate(edit, trace)
                if with_newlines(edit.edited_text) == with_newlines(target.text):
                    continue
                index = len(trace.steps) if target.step_index is None else target.step_index
                if (index, target.field) in edits:
                    raise AnswerError({"field": "This text is edited twice."})
                edits[index, target.field] = self._store(edit, target, trace, free_form, partial)
            except AnswerError as error:
                errors |= {f"edits.{number}.{k}": message for k, message in error.errors.items()}
        if errors:
            raise AnswerError(errors)
        return {"edits": [edits[place] for place in sorted(edits)]}

    def warnings(self, stored: Stored, trace: Trace) -> dict[str, str]:
        found, free_form = {}, free_form_tools(trace)
        for number, edit in enumerate(edits_in(stored)):
            index = edit["step_index"]
            target = None if index is None else self._target(trace, index, edit["field"])
            if target and target.syntax == "calls":
                calls = read_calls(edit["edited_text"], trace, free_form)
                if message := " ".join(list(mismatches(calls, trace))[:10]):
                    found[f"edits.{number}.edited_text"] = message
        return found

    def describe(self) -> dict[str, Any]:
        switches = {"show_diff", "show_edit_distance", "allow_reset", "require_reason_on_edit"}
        return super().describe() | self.model_dump(include=switches)
