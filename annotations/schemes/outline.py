"""Everything that a project has asked up to one version, each thing with a lasting identity."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from annotations.schemes.base import Scheme
from annotations.schemes.config import Config
from annotations.schemes.matching import Entry, Roster
from annotations.schemes.outcome import Outcome
from annotations.schemes.per_step import PerStep
from annotations.schemes.questions import Choice, Option, Question
from annotations.schemes.steps import Label, StepScheme


@dataclass(frozen=True)
class Outline:
    """The rosters of labels, options and categories go by their scheme's identity."""

    schemes: Roster[Scheme] = field(default_factory=Roster)
    labels: dict[int, Roster[Label]] = field(default_factory=dict)
    options: dict[int, Roster[Option]] = field(default_factory=dict)
    categories: dict[int, Roster[str]] = field(default_factory=dict)

    def after(self, config: Config, same_as: "Outline | None" = None) -> "Outline":
        """The next version's outline. `same_as` is that of an earlier version with its text."""
        earlier = same_as or Outline()
        entries = [_scheme_entry(scheme) for scheme in config.schemes]
        schemes = self.schemes.after(entries, same_as.schemes if same_as else None)
        labels, options, categories = dict(self.labels), dict(self.options), dict(self.categories)
        for key, scheme in zip(schemes.listed, config.schemes, strict=True):
            # In first-error mode the labels wait, unchanged, for per-step mode to come back.
            if isinstance(scheme, PerStep):
                labels[key] = labels.get(key, Roster()).after(
                    [_label_entry(label) for label in scheme.labels], earlier.labels.get(key)
                )
                block = scheme.per_step.error_categories
                categories[key] = categories.get(key, Roster()).after(
                    [Entry(name, name, block.renamed_from.get(name)) for name in block.categories],
                    earlier.categories.get(key),
                )
            elif isinstance(scheme, Choice):
                options[key] = options.get(key, Roster()).after(
                    [
                        Entry(o, o.name, o.renamed_from, wording=o.displayed_label)
                        for o in scheme.labels
                    ],
                    earlier.options.get(key),
                )
        return Outline(schemes, labels, options, categories)

    def unknown_names(self, before: "Outline") -> list[str]:
        """The `renamed_from` values that name nothing, in the version that followed `before`."""
        return [
            name
            for roster in self._rosters()
            if not any(roster is old for old in before._rosters())
            for name in roster.unknown_names
        ]

    def _rosters(self) -> list[Roster[Any]]:
        return [
            self.schemes,
            *self.labels.values(),
            *self.options.values(),
            *self.categories.values(),
        ]

    def scheme(self, key: int) -> Scheme:
        return self.schemes.known[key].entry.item

    def first(self, kind: type[Scheme]) -> int | None:
        """The scheme of a kind that figures and training exports use."""
        keys = self.schemes.in_order
        return next((key for key in keys if isinstance(self.scheme(key), kind)), None)

    @cached_property
    def config(self) -> Config:
        """For reading answers: this version's schemes and labels, and then the removed ones."""
        schemes, step_labels = [], {}
        for key in self.schemes.in_order:
            scheme, name = self.scheme(key), self.schemes.known[key].name
            schemes.append(scheme.model_copy(update={"name": name}))
            if isinstance(scheme, StepScheme) and key in self.labels:
                known = (self.labels[key].known[i] for i in self.labels[key].in_order)
                step_labels[name] = {
                    k.name: k.entry.item.model_copy(update={"value": k.name}) for k in known
                }
        return Config(schemes, [], step_labels)


def _scheme_entry(scheme: Scheme) -> Entry[Scheme]:
    asks = isinstance(scheme, Question) and not isinstance(scheme, Outcome)
    values: list[str] = []
    if isinstance(scheme, Choice):
        values = scheme.values
    elif isinstance(scheme, StepScheme):
        values = list(scheme.by_value)
    return Entry(
        scheme,
        scheme.name,
        scheme.renamed_from,
        kind=scheme.annotation_type,
        wording=scheme.description,
        meaning=frozenset(values),
        traits=frozenset(values if asks and values else [None]),
        asks=asks,
        usually_alone=not asks,
    )


def _label_entry(label: Label) -> Entry[Label]:
    return Entry(
        label,
        label.value,
        label.renamed_from,
        wording=label.display_,
        meaning=label.score,
        traits=frozenset({label.polarity}),
    )
