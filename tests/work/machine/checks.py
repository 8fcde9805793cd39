"""What must hold after every move. Each check compares the database with the model."""

from collections import defaultdict

import pytest
from django.db.models import Sum

from annotations.models import Assignment, GoldResult, Revision, Trace, WorkTime
from annotations.progress import progress_by_project
from annotations.rules import rules_of
from tests.work.machine.delivering import clients_see_only_released_work
from tests.work.machine.targets import a_target_claims_only_what_is_proven_and_is_never_idle


def no_answer_is_lost(machine):
    """All that people said is stored, and exactly the votes count."""
    traces = {trace.pk: trace for trace in machine.traces()}
    stored, votes = defaultdict(set), defaultdict(dict)
    rows = Revision.objects.filter(annotation__trace__in=traces).values_list(
        *("pk", "content", "version__number", "annotation__trace", "annotation__kind"),
        *("annotation__source__name", "annotation__current", "annotation__counts"),
    )
    for pk, content, number, trace_pk, kind, source, current, counts in rows:
        if kind not in ("model", "consensus"):
            answer = traces[trace_pk].project.wordings[number - 1].read(content)
            who = source.partition("@")[0]
            stored[trace_pk].add((kind, who, answer))
            if kind == "human" and pk == current and counts:
                votes[trace_pk][who] = answer
    for pk, trace in traces.items():
        assert stored[pk] == trace.history, trace
        assert votes[pk] == trace.votes, trace


def final_labels_follow_and_overlap_is_exact(machine):
    projects = machine.rows.values()
    rows = Trace.objects.filter(project__in=projects).select_related("final").in_bulk()
    assert set(rows) == {trace.pk for trace in machine.traces()}
    for project in machine.projects:
        rules = rules_of(machine.rows[project.slug])
        for trace in project.traces.values():
            row = rows[trace.pk]
            final = row.final and project.wording.read(rules.read(row.final).content)
            assert (row.status, row.flag, final) == (trace.status, trace.flag, trace.final), trace
            seats = (len(trace.voters), trace.votes_wanted, trace.free_seats)
            assert (row.votes, row.overlap, row.seats) == seats, trace


def people_keep_their_work_and_drafts(machine):
    names = {member.pk: who for who, member in machine.members.items()}
    rows = Assignment.objects.filter(project__in=machine.rows.values())
    stored = defaultdict(dict)
    for pk, member, stage, *rest in rows.values_list(
        "trace", "member", "stage", "purpose", "draft"
    ):
        stored[pk][names[member]] = (_passed(stage), *rest)
    for trace in machine.traces():
        expected = {who: (_passed(o.stage), o.purpose, o.draft) for who, o in trace.work.items()}
        assert stored[trace.pk] == expected, trace


def _passed(stage):
    """Whether a flag is in force is checked on its trace."""
    return "skipped" if stage == "flagged" else stage


def gold_is_graded_by_the_known_answer(machine):
    answered = [
        (trace, who, own)
        for trace in machine.traces()
        for who, own in trace.work.items()
        if (trace.purpose, own.purpose, own.stage) == ("gold", "gold", "submitted")
    ]
    results = GoldResult.objects.filter(assignment__in=[own.pk for *_, own in answered])
    scores = dict(results.values_list("assignment", "score"))
    for trace, who, own in answered:
        known = trace.known_answer
        expected = known and own.wording.grade(trace.answers[who], known)
        assert scores.get(own.pk) == pytest.approx(expected), (trace, who)


def no_second_is_paid_twice(machine):
    """Work that was opened after some moment is never paid more than has passed since then."""
    rows = WorkTime.objects.filter(project__in=machine.rows.values())
    totals = dict(rows.values_list("member").annotate(Sum("seconds")))
    claim, machine.claim = machine.claim, None
    for who, payments in machine.payments.items():
        paid = totals.get(machine.members[who].pk, 0) - sum(seconds for _, seconds in payments)
        if not claim or claim.who != who:
            assert paid == 0, f"{who} was paid without a claim"
            continue
        assert (claim.seconds if claim.is_owed else 0) <= paid <= claim.seconds, claim
        payments.append((claim.opened_at, paid))
        for moment, _ in payments:
            since = sum(seconds for opened_at, seconds in payments if opened_at >= moment)
            assert since <= machine.now - moment, (who, payments)


def the_overview_counts_every_trace(machine):
    progress = progress_by_project(machine.rows.values())
    for project in machine.projects:
        counts = progress[machine.rows[project.slug].pk].counts
        buckets = [t.status if t.purpose == "work" else t.purpose for t in project.traces.values()]
        assert sorted(counts.elements()) == sorted(buckets), project


CHECKS = [
    no_answer_is_lost,
    people_keep_their_work_and_drafts,
    final_labels_follow_and_overlap_is_exact,
    gold_is_graded_by_the_known_answer,
    no_second_is_paid_twice,
    the_overview_counts_every_trace,
    clients_see_only_released_work,
    a_target_claims_only_what_is_proven_and_is_never_idle,
]
