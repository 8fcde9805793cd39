"""Working out a trace's seats, status and final label from its annotations and assignments."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import Q, QuerySet

from annotations.models import (
    Annotation,
    Assignment,
    Consensus,
    Kind,
    Labeler,
    Origin,
    Purpose,
    Rules,
    Stage,
    Status,
    Trace,
)
from annotations.models.queue import HOLDING
from annotations.work.consensus import CountingAnswer, agreed_revision
from annotations.work.cursor import rewind_for
from tenants.prepared import among, prepared, run, save
from tenants.roles import Role
from tenants.selectors import members_of

SKIPPED_BY_EVERYONE = "Skipped by everyone"
_DERIVED = ("overlap", "seats", "votes", "status", "final_id", "origin", "flag")


def lock_traces(project_pk: int, pks: Iterable[int]) -> list[Trace]:
    """Whoever changes a trace's annotations or assignments takes this lock first."""
    traces = Trace.objects.filter(project_id=project_pk, pk__in=pks)
    return list(traces.select_for_update(no_key=True).order_by("pk"))


def settle_ids(rules: Rules, pks: Iterable[int]) -> None:
    settle(rules, lock_traces(rules.project_id, pks))


@prepared
def _counting(trace_pks: list[int]) -> QuerySet[Annotation, tuple[Any, ...]]:
    return (
        Annotation.objects.filter(among("trace_id", trace_pks), counts=True)
        .exclude(kind__in=(Kind.MODEL, Kind.CONSENSUS))
        .order_by("current_id")
        .values_list("trace_id", "kind", "current_id", "current__content", "current__version_id")
    )


@prepared
def _stages(trace_pks: list[int]) -> QuerySet[Assignment, tuple[int, int, str]]:
    work = Assignment.objects.filter(among("trace_id", trace_pks), purpose=Purpose.WORK)
    return work.values_list("trace_id", "member_id", "stage")


def settle(rules: Rules, traces: Sequence[Trace]) -> None:
    """Bring locked traces up to date, in memory and in the database, with their `flag`."""
    pks = [trace.pk for trace in traces]
    said: dict[int, dict[str, list[CountingAnswer]]] = defaultdict(lambda: defaultdict(list))
    for trace_pk, kind, *answer in _counting(pks):
        said[trace_pk][kind].append(CountingAnswer(*answer))
    stages: dict[int, dict[int, str]] = defaultdict(dict)
    for trace_pk, member_pk, stage in _stages(pks):
        stages[trace_pk][member_pk] = stage

    opened = []
    for trace in traces:
        was_full = trace.seats == 0
        _resolve(rules, trace, said[trace.pk], stages[trace.pk])
        if was_full and trace.seats:
            opened.append(trace.pk)
    _save(traces)
    if opened:
        rewind_for(rules.project_id, opened)


def _resolve(
    rules: Rules, trace: Trace, said: dict[str, list[CountingAnswer]], stages: dict[int, str]
) -> None:
    votes = said[Kind.HUMAN]
    trace.votes, trace.overlap = len(votes), rules.overlap_for(trace.draw)
    agreed = None
    if trace.votes >= trace.overlap:
        agreed = agreed_revision(rules, trace, votes)
        if not agreed and rules.consensus == Consensus.AGREE and trace.votes < rules.max_overlap:
            trace.overlap = trace.votes + 1

    decided = said[Kind.ADJUDICATION]
    held = sum(stage in HOLDING for stage in stages.values())
    takes_votes = trace.purpose == Purpose.WORK and not decided
    free = max(trace.overlap - trace.votes - held, 0) if takes_votes else 0
    if free and not held and not trace.flag and _skipped_by_everyone(rules, trace, stages):
        trace.flag = SKIPPED_BY_EVERYONE
    trace.seats = 0 if trace.flag else free

    trace.final_id, trace.origin = None, ""
    if trace.flag:
        trace.status = Status.FLAGGED
    elif decided:
        trace.status, trace.origin = Status.FINAL, Origin.ADJUDICATED
        trace.final_id = decided[-1].revision_pk
    elif agreed:
        trace.status, trace.origin, trace.final_id = Status.FINAL, Origin.AGREED, agreed
    elif trace.votes >= trace.overlap:
        trace.status = Status.DISPUTED
    else:
        trace.status = Status.OPEN
        if said[Kind.REFERENCE] and not votes:
            trace.origin, trace.final_id = Origin.REFERENCE, said[Kind.REFERENCE][-1].revision_pk


def _skipped_by_everyone(rules: Rules, trace: Trace, stages: dict[int, str]) -> bool:
    """Everyone is the project's labelers or, if it has none, whoever else has labeled in it."""
    if Stage.SKIPPED not in stages.values():
        return False
    standing = Labeler.objects.filter(project_id=rules.project_id)
    barred = standing.filter(~Q(paused="") | Q(qualification="failed"))
    people = members_of(rules.project).exclude(pk__in=barred.values("member"))
    if trace.team_id:
        people = people.filter(team_places__team_id=trace.team_id)
    everyone = people.filter(role=Role.LABELER) or people.filter(pk__in=standing.values("member"))
    return all(stages.get(person.pk, Stage.EXPIRED) != Stage.EXPIRED for person in everyone)


def _save(traces: Sequence[Trace]) -> None:
    if len(traces) <= 1:  # a submit's: this statement keeps its plan
        for trace in traces:
            save(trace, *_DERIVED)
        return
    rows = [{"id": t.pk} | {column: getattr(t, column) for column in _DERIVED} for t in traces]
    old, new = (", ".join(f"{side}.{column}" for column in _DERIVED) for side in ("t", "v"))
    run(
        f"UPDATE annotations_trace t SET ({', '.join(_DERIVED)}) = ({new})"
        " FROM json_populate_recordset(NULL::annotations_trace, %s) v"
        f" WHERE t.id = v.id AND t.id = ANY(%s::bigint[]) AND ({old}) IS DISTINCT FROM ({new})",
        [json.dumps(rows), [trace.pk for trace in traces]],
    )
