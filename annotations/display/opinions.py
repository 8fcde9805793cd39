"""A trace's annotations, arranged for reading: one summary each, and side by side on each step."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe
from rapidfuzz.distance import Indel

from annotations.display.cards import Footer
from annotations.display.text import escape, reveal
from annotations.models import Annotation, Kind, Rules, Trace
from annotations.models.reading import Reading
from annotations.schemes import Label
from annotations.schemes.questions import Question
from annotations.schemes.stored import StepDetail, details_in
from annotations.visibility import annotations_of, is_blind, source_name
from tenants.models import Membership

_WORDS = re.compile(r"\w+|\s+|.", re.DOTALL)
_MOST_COMPARED = 10_000  # words
_ORDER = (Kind.ADJUDICATION, Kind.CONSENSUS, Kind.HUMAN, Kind.REFERENCE, Kind.MODEL)


def word_diff(old: str, new: str) -> SafeString:
    before, after = _WORDS.findall(old), _WORDS.findall(new)
    if len(before) + len(after) > _MOST_COMPARED:
        return mark_safe(f"<del>{escape(old)}</del><ins>{escape(new)}</ins>")
    runs, inserted = [], ""
    for change in Indel.opcodes(before, after):
        source = escape("".join(before[change.src_start : change.src_end]))
        if change.tag == "insert":
            inserted += f"<ins>{escape(''.join(after[change.dest_start : change.dest_end]))}</ins>"
        elif change.tag == "delete":
            runs.append(f"<del>{source}</del>")
        else:
            runs.append(inserted + source)
            inserted = ""
    return mark_safe("".join(runs) + inserted)


@dataclass
class Opinion:
    """One annotation, read under the configuration that is in use."""

    annotation: Annotation
    name: str
    is_final: bool
    is_void: bool
    rules: Rules | None = None  # the project's; looked up if not given
    reading: Reading = field(init=False)
    labels: list[Label | None] = field(init=False)
    details: dict[str, StepDetail] = field(init=False)
    edits: list[dict[str, Any]] = field(init=False)
    answers: list[tuple[str, str]] = field(init=False)

    def __post_init__(self) -> None:
        revision = self.annotation.current
        rules = self.rules or Rules.objects.get(project_id=revision.version.project_id)
        self.reading = rules.read(revision)
        config, content = self.reading.config, self.reading.content
        rating, steps = config.step_scheme, config.steps(content)
        known = config.labels_for(rating, steps) if rating and steps else {}
        self.labels = [known.get(value or "") for value in self.reading.labels]
        self.details = details_in(steps)
        self.edits = [
            {
                **edit,
                "diff": word_diff(edit["original_text"], edit["edited_text"]),
                "reason": reveal(edit.get("reason") or ""),
                "name": self.name,
            }
            for edit in config.edits(content)
        ]
        self.answers = []
        for scheme in config.schemes:
            if isinstance(scheme, Question) and scheme.name in content:
                value = content[scheme.name].get(scheme.answer_key)
                shown = ", ".join(value) if isinstance(value, list) else str(value)
                self.answers.append((scheme.description or scheme.name, reveal(shown)))

    @property
    def reason(self) -> str:
        return reveal(self.annotation.current.reason)

    @property
    def is_complete(self) -> bool:
        return bool(self.labels) and all(self.labels)


def opinions_on(member: Membership, rules: Rules, trace: Trace) -> list[Opinion]:
    """The final label first, then people before models."""
    blind = is_blind(member, trace)
    opinions = [
        Opinion(
            annotation,
            source_name(member, rules, annotation.source),
            is_final=annotation.current_id == trace.final_id and not blind,
            # An answer to gold does not count, and saying so would give it away.
            is_void=not (annotation.counts or blind),
            rules=rules,
        )
        for annotation in annotations_of(member, trace)
    ]
    return sorted(opinions, key=lambda o: (not o.is_final, _ORDER.index(o.annotation.kind)))


def step_footers(
    opinions: list[Opinion],
    total_steps: int,
    scores: Mapping[str, list[float | None]] | None = None,
) -> dict[int, Footer]:
    """A card's edge takes the colour of the final label, or of the only one."""
    leading = [o for o in opinions if o.is_final or len(opinions) == 1]
    edits_at = defaultdict(list)
    for opinion in opinions:
        for edit in opinion.edits:
            edits_at[edit["step_index"]].append(edit)
    footers = {}
    for index in range(total_steps):
        names: dict[tuple[str, str], list[str]] = defaultdict(list)
        remarks: dict[bool, list[dict[str, Any]]] = {True: [], False: []}
        color = ""
        for opinion in opinions:
            if opinion.labels and (label := opinion.labels[index]):
                names[label.display, label.color].append(opinion.name)
                color = label.color if leading and opinion is leading[0] else color
            detail = opinion.details.get(str(index), {})
            if detail.keys() & {"notes", "error_category", "caused_by"}:
                remark = {**detail, "name": opinion.name, "notes": reveal(detail.get("notes", ""))}
                remarks[opinion.annotation.kind == Kind.MODEL].append(remark)
        edits = edits_at[index]
        scored = [
            (by, said[index]) for by, said in (scores or {}).items() if said[index] is not None
        ]
        if names or edits or scored or any(remarks.values()):
            context = {
                "scores": scored,
                "labels": names.items(),
                "remarks": remarks[False],
                "model_remarks": remarks[True],
                "edits": edits,
            }
            html = mark_safe(render_to_string("trace/step_labels.html", context))
            footers[index] = Footer(html, color)
    return footers
