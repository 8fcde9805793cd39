"""Who has answered in a round, and at which steps they differ."""

from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean

from django.shortcuts import get_object_or_404
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from annotations.display.comparison import Cell, places
from annotations.display.opinions import Opinion
from annotations.models import Annotation, Assignment, Kind, Round, Rules, Status, Trace
from annotations.models.queue import HOLDING
from annotations.work.known_answers import score
from annotations.work.rounds import traces_in
from tenants.models import Membership, Project
from tenants.selectors import people_in

_SHOWN = 120  # characters of an edit or a written answer


@dataclass
class Side:
    """The people who said the same thing at one step."""

    said: str
    color: str
    people: list[str]


@dataclass
class Difference:
    step: int | None  # None: the questions about the whole trace
    sides: list[Side]  # the largest first
    final: str | None


@dataclass
class TraceResult:
    trace: Trace
    votes: int
    waiting: int
    differences: list[Difference]


@dataclass
class PersonResult:
    member: Membership
    answered: int = 0
    waiting: int = 0
    scores: list[float] = field(default_factory=list)

    @property
    def agreement(self) -> float | None:
        """With the final labels, scored as gold is."""
        return fmean(self.scores) if self.scores else None


@dataclass
class Results:
    round: Round
    people: list[PersonResult]
    traces: list[TraceResult]


def get_round(project: Project, pk: int) -> Round:
    return get_object_or_404(Round, project=project, pk=pk)


def results_of(rules: Rules, round: Round) -> Results:
    members = people_in(round.org_id).filter(pk__in=round.member_ids).order_by("user__email")
    people = {member.user.email: PersonResult(member) for member in members}
    traces = list(traces_in(round).select_related("final__version", "final__annotation"))
    votes: dict[int, list[Annotation]] = defaultdict(list)
    cast = Annotation.objects.filter(trace__in=traces, kind=Kind.HUMAN, counts=True)
    for vote in cast.select_related("source", "current__version").order_by("source__name"):
        votes[vote.trace_id].append(vote)
    held = Assignment.objects.filter(trace__in=traces, member__in=members, stage__in=HOLDING)
    # A parked trace stays with its labeler, but a closed round waits for nobody.
    holders = [] if round.closed_at else list(held.values_list("trace_id", "member__user__email"))
    found = []
    for trace in traces:
        final = trace.final if trace.status == Status.FINAL else None
        waiting = [email for pk, email in holders if pk == trace.pk and not final]
        for email in waiting:
            people[email].waiting += 1
        for vote in votes[trace.pk]:
            if person := people.get(vote.source.name):
                person.answered += 1
                mark = score(vote.current.version.config, vote.current, final) if final else None
                person.scores += [] if mark is None else [mark]
        differences = _differences(rules, trace, votes[trace.pk])
        found.append(TraceResult(trace, len(votes[trace.pk]), len(waiting), differences))
    return Results(round, list(people.values()), found)


def _differences(rules: Rules, trace: Trace, votes: list[Annotation]) -> list[Difference]:
    def opinion(annotation: Annotation, name: str) -> Opinion:
        return Opinion(annotation, name, is_final=False, is_void=False, rules=rules)

    if len(votes) < 2:
        return []
    finals: dict[int | None, str] = {}
    if trace.final and trace.status == Status.FINAL:
        trace.final.annotation.current = trace.final
        alone = places(rules.config, [opinion(trace.final.annotation, "")], trace.total_steps)
        finals = {place.step: _said(place.cells[0]) for place in alone}
    opinions = [opinion(vote, vote.source.name) for vote in votes]
    return [
        Difference(place.step, _sides(place.cells), finals.get(place.step))
        for place in places(rules.config, opinions, trace.total_steps)
        if place.differs
    ]


def _said(cell: Cell) -> str:
    is_first = any(remark.get("is_first_error") for remark in cell.remarks)
    parts = [_("First error")] if is_first else [label.display for label in cell.labels]
    texts = [edit["edited_text"] for edit in cell.edits] + [answer for _q, answer in cell.answers]
    parts += [Truncator(text[: _SHOWN + 1]).chars(_SHOWN) for text in texts]
    return " · ".join(parts) or _("No label or edit")


def _sides(cells: list[Cell]) -> list[Side]:
    sides: dict[str, Side] = {}
    for cell in cells:
        said, color = _said(cell), cell.labels[0].color if cell.labels else ""
        sides.setdefault(said, Side(said, color, [])).people.append(cell.name)
    return sorted(sides.values(), key=lambda side: -len(side.people))
