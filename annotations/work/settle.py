"""Working out a trace's seats, status and final label from its annotations and assignments."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence

from annotations.models import (
    Consensus,
    Flag,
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
from annotations.work.eligibility import barred_in
from annotations.work.gate import notice_change
from tenants.prepared import AMONG, run, run_among, save
from tenants.roles import Role
from tenants.selectors import members_of

_DERIVED = ("overlap", "seats", "votes", "status", "final_id", "origin", "flag", "flag_note")


def lock_traces(project_pk: int, pks: Iterable[int]) -> list[Trace]:
    """Whoever changes a trace's annotations or assignments takes this lock first."""
    traces = Trace.objects.filter(project_id=project_pk, pk__in=pks)
    return list(traces.select_for_update(no_key=True).order_by("pk"))


def settle_ids(rules: Rules, pks: Iterable[int]) -> None:
    settle(rules, lock_traces(rules.project_id, pks))


# The answers that count, oldest first, and each assignment's stage.
_FACTS = f"""
    SELECT a.trace_id, a.kind, r.id, r.content, r.version_id
    FROM annotations_annotation a JOIN annotations_revision r ON r.id = a.current_id
    WHERE a.trace_id = {AMONG} AND a.counts AND a.kind NOT IN ('model', 'consensus')
    UNION ALL
    SELECT trace_id, NULL, member_id, stage, NULL FROM annotations_assignment
    WHERE trace_id = {AMONG} AND purpose = 'work'
    ORDER BY 3"""


def settle(rules: Rules, traces: Sequence[Trace]) -> None:
    """Bring locked traces up to date, in memory and in the database, with their `flag`."""
    said: dict[int, dict[str, list[CountingAnswer]]] = defaultdict(lambda: defaultdict(list))
    stages: dict[int, dict[int, str]] = defaultdict(dict)
    for trace_pk, kind, pk, text, version_pk in run_among(_FACTS, [trace.pk for trace in traces]):
        if kind:
            said[trace_pk][kind].append(CountingAnswer(pk, json.loads(text), version_pk))
        else:
            stages[trace_pk][pk] = text

    opened = []
    for trace in traces:
        was_full = trace.seats == 0
        _resolve(rules, trace, said[trace.pk], stages[trace.pk])
        if was_full and trace.seats:
            opened.append(trace.pk)
    _save(traces)
    if opened:
        rewind_for(rules.project_id, opened)
    if traces:
        notice_change(rules)


def _resolve(
    rules: Rules, trace: Trace, said: dict[str, list[CountingAnswer]], stages: dict[int, str]
) -> None:
    votes = said[Kind.HUMAN]
    held = sum(stage in HOLDING for stage in stages.values())
    trace.votes = len(votes)
    everyone_in_round = trace.votes + held if trace.in_round else 0
    trace.overlap = max(rules.overlap_for(trace.draw), trace.least_overlap, everyone_in_round)
    agreed = None
    if trace.votes >= trace.overlap:
        agreed = agreed_revision(rules, trace, votes)
        if not agreed and rules.consensus == Consensus.AGREE and trace.votes < rules.max_overlap:
            trace.overlap = trace.votes + 1

    decided = said[Kind.ADJUDICATION]
    takes_votes = trace.purpose == Purpose.WORK and not decided
    free = max(trace.overlap - trace.votes - held, 0) if takes_votes else 0
    if free and not held and not trace.flag and _skipped_by_everyone(rules, trace, stages):
        trace.flag = Flag.SKIPPED
    if trace.flag != Flag.REPORTED:
        trace.flag_note = ""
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
    began = Labeler.objects.filter(project_id=rules.project_id)
    people = members_of(rules.project).exclude(pk__in=barred_in(rules.project_id))
    if trace.team_id:
        people = people.filter(team_places__team_id=trace.team_id)
    everyone = people.filter(role=Role.LABELER) or people.filter(pk__in=began.values("member"))
    # An imported vote has no assignment.
    votes = trace.annotations.filter(kind=Kind.HUMAN, counts=True)
    voters = set(votes.values_list("source__member", flat=True))
    others = (person.pk for person in everyone if person.pk not in voters)
    return all(stages.get(pk, Stage.EXPIRED) != Stage.EXPIRED for pk in others)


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
