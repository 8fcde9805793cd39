"""Filters on what the final label, a judge or a person says."""

import json
from collections import defaultdict
from collections.abc import Callable

from django.db.models import BooleanField, Exists, F, Func, OuterRef, Q, TextField, Value
from django.db.models.functions import Cast, NullIf
from django.db.models.lookups import Contains
from django.utils.translation import gettext as _

from annotations.models import Annotation, Kind, Source
from annotations.schemes import OUTCOME_SCORES
from annotations.search.line import Term, problem
from annotations.search.values import any_of, choices, no_such, numbers
from annotations.search.viewer import Viewer
from annotations.traces.label_filter import has_label
from tenants.roles import REVIEW

FINAL = "final"
VERDICTS = ("error", "no_error")
# A condition on a revision, given the path that leads to it.
Says = Callable[[str], Q]


def source_names(viewer: Viewer, kind: str = "") -> list[str]:
    if not viewer.may(REVIEW):
        return []
    return [name for name, source in viewer.sources if kind in ("", source.kind)]


def _sources(viewer: Viewer, term: Term, name: str, kind: str = "") -> list[Source]:
    names = source_names(viewer, kind)
    spelled = name if name in names else {n.casefold(): n for n in names}.get(name.casefold())
    if spelled is None:
        raise no_such(term, name, names)
    return [s for known, s in viewer.sources if known == spelled and kind in ("", s.kind)]


def _by(sources: list[Source], *conditions: Q) -> Q:
    said = Annotation.objects.filter(*conditions, trace=OuterRef("pk"), source__in=sources)
    return Q(Exists(said.filter(counts=True)))


def _said(viewer: Viewer, term: Term, says: Says) -> Q:
    """By the source that the term names, or else in the final label."""
    if term.of in ("", FINAL):
        return Q(final__isnull=False) & says(FINAL)
    return _by(_sources(viewer, term, term.of), says("current"))


def label_names(viewer: Viewer) -> list[str]:
    config = viewer.rules.config
    steps = [label.value for label in config.step_scheme.labels] if config.step_scheme else []
    return [*steps, *(OUTCOME_SCORES if config.outcome_scheme else ())]


def _known_labels(viewer: Viewer) -> list[str]:
    """With those of earlier configurations, so that a saved line outlives a rename."""
    outlines = viewer.rules.version.history.outlines.values()
    schemes = filter(None, (outline.config.step_scheme for outline in outlines))
    earlier = [label.value for scheme in schemes for label in scheme.labels]
    return [*label_names(viewer), *earlier, *OUTCOME_SCORES]


def label(viewer: Viewer, term: Term) -> Q:
    wanted = choices(term, _known_labels(viewer))
    return _said(viewer, term, lambda at: any_of(has_label(viewer.rules, v, at) for v in wanted))


def _rates_steps(at: str) -> Q:
    return Q(**{f"{at}__polarities__overlap": [-1, 0, 1]})


def first_error(viewer: Viewer, term: Term) -> Q:
    """Steps count from 1, as on the pages."""
    return _said(
        viewer, term, lambda at: _rates_steps(at) & numbers(term, f"{at}__first_error", -1)
    )


def category_names(viewer: Viewer) -> list[str]:
    return list(getattr(viewer.rules.config.step_scheme, "categories", ()))


def category(viewer: Viewer, term: Term) -> Q:
    history = viewer.rules.version.history
    versions: defaultdict[str, list[int]] = defaultdict(list)
    today = history.categories_today()
    wanted = choices(term, [*category_names(viewer), *(old for _, old in today)])
    meant = {new for (_, old), new in today.items() if old in wanted}
    for (version, old), new in today.items():
        if new in meant:
            versions[old].append(version)

    def says(at: str) -> Q:
        # An answer is compact JSON, in which a note's own quotation marks are escaped.
        content = Cast(f"{at}__content", TextField())
        return any_of(
            Q(Contains(content, f'"error_category":{json.dumps(name)}'))
            & Q(**{f"{at}__version_id__in": pks})
            for name, pks in versions.items()
        )

    return _said(viewer, term, says)


def judge(viewer: Viewer, term: Term) -> Q:
    """Without a name: any of the project's judges."""

    def says(value: str) -> Q:
        if value == "*":
            return Q(current__isnull=False)
        if value in VERDICTS:
            return _rates_steps("current") & Q(current__first_error__isnull=value == "no_error")
        return has_label(viewer.rules, value, "current")

    wanted = any_of(map(says, choices(term, [*VERDICTS, "*", *_known_labels(viewer)])))
    if term.of:
        return _by(_sources(viewer, term, term.of, Kind.MODEL), wanted)
    return _by([source for _, source in viewer.sources if source.kind == Kind.MODEL], wanted)


class _Differ(Func):
    """Whether two arrays differ at a place where both have a value."""

    template = (
        "EXISTS (SELECT FROM unnest(%(expressions)s) AS step (one, other) WHERE one <> other)"
    )
    output_field = BooleanField()


def _differs_from(other: str) -> Q:
    outcomes = (
        Func(
            NullIf(outcome, Value("")), template="ARRAY[%(expressions)s]", output_field=TextField()
        )
        for outcome in (F("current__outcome"), OuterRef(f"{other}__outcome"))
    )
    steps = F("current__polarities"), OuterRef(f"{other}__polarities")
    return Q(_Differ(*steps)) | Q(_Differ(*outcomes))


def disagree(viewer: Viewer, term: Term) -> Q:
    """On the outcome, or on whether a step that both rated is good, neutral or an error."""
    if len(set(term.values)) != 2 or len(term.values) != 2:
        raise problem(_("Name two sources, as in disagree:my-judge,final."))
    one, other = sorted(term.values, key=lambda name: name == FINAL)
    sources = _sources(viewer, term, one)
    if other == FINAL:
        return _by(sources, _differs_from(FINAL))
    others = Annotation.objects.filter(
        _differs_from("current"),
        trace=OuterRef("trace"),
        source__in=_sources(viewer, term, other),
        counts=True,
    )
    return _by(sources, Q(Exists(others)))
