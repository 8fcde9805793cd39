"""Calibration rounds. While one is open, each of its traces waits for everyone in it."""

from collections.abc import Collection, Sequence

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotations.models import (
    Annotation,
    Assignment,
    Kind,
    Origin,
    Purpose,
    Round,
    RoundTrace,
    Rules,
    Stage,
    Status,
    Trace,
)
from annotations.models.queue import HOLDING
from annotations.reopening import delivered, purpose_warning, refuse_to_reopen, with_client
from annotations.revisions import NewRevision, source_of
from annotations.work import decisions, stages
from annotations.work.eligibility import barred_in
from annotations.work.purposes import set_purpose
from annotations.work.settle import lock_traces, settle
from tenants import audit, inbox
from tenants.errors import Conflict, Invalid
from tenants.models import Membership, Project
from tenants.roles import LABEL, MANAGE
from tenants.selectors import members_of

MOST_TRACES, MOST_PEOPLE = 20, 100
MOST_LABELS = 50_000  # steps times people: one page compares them all
_DRAWN_FROM = 1000


def may_take_part(project: Project) -> QuerySet[Membership]:
    able = members_of(project).filter(role__in=LABEL).exclude(pk__in=barred_in(project.pk))
    return able.order_by("user__email")


def everyone(project: Project) -> list[Membership]:
    """Leads decide a round, so they label in it only if they are named."""
    return list(may_take_part(project).exclude(role__in=MANAGE))


def traces_in(round: Round) -> QuerySet[Trace]:
    return Trace.objects.filter(round_places__round=round).order_by("pk")


def draw(project: Project, count: int) -> list[int]:
    """At random from the front of the queue."""
    free = Trace.objects.filter(project=project, seats__gt=0, in_round=False)
    front = free.order_by("rank", "pk").values_list("draw", "pk")[:_DRAWN_FROM]
    return [pk for _draw, pk in sorted(front)[:count]]


def start(
    rules: Rules,
    by: Membership,
    name: str,
    trace_pks: Collection[int],
    people: Sequence[Membership],
    *,
    reopen_released: bool = False,
) -> Round:
    """Each person gets each trace before other work. A vote that they gave earlier stands."""
    project, member_pks = rules.project, sorted({person.pk for person in people})
    if not 2 <= len(member_pks) <= MOST_PEOPLE:
        raise Invalid({"members": _("A round needs 2 to %(n)s people.") % {"n": MOST_PEOPLE}})
    if not 1 <= len(set(trace_pks)) <= MOST_TRACES:
        text = _("A round needs 1 to %(n)s traces that people can still label.")
        raise Invalid({"traces": text % {"n": MOST_TRACES}})
    try:
        with transaction.atomic():
            round = Round.objects.create(
                project=project, name=name, member_ids=member_pks, created_by=by
            )
    except IntegrityError:
        raise Invalid({"name": _("A round has this name already.")}) from None
    traces = lock_traces(project.pk, trace_pks)
    _refuse_unfit(traces, trace_pks, len(member_pks))
    released = list(delivered(Trace.objects.filter(pk__in=trace_pks)).values_list("pk", flat=True))
    RoundTrace.objects.bulk_create(RoundTrace(round=round, trace=trace) for trace in traces)
    asked = _give_seats(rules, traces, people)
    text = ngettext(
        "Calibration round “%(name)s” has begun. Everyone labels the same trace.",
        "Calibration round “%(name)s” has begun. Everyone labels the same %(n)s traces.",
        len(traces),
    ) % {"name": name, "n": len(traces)}
    inbox.notify(asked, project, "calibration", text, inbox.address(project, "label"))
    audit.record(by, "calibration.started", project, name=name, traces=len(traces))
    _mark(rules, traces, in_round=True)
    if not reopen_released:  # A trace on which all of them have voted stays final.
        refuse_to_reopen(sum(t.pk in released and t.status != Status.FINAL for t in traces))
    return round


def _refuse_unfit(traces: list[Trace], wanted: Collection[int], people: int) -> None:
    if missing := set(wanted) - {trace.pk for trace in traces}:
        raise Invalid({"traces": _("No such trace: %s.") % ", ".join(map(str, sorted(missing)))})
    for trace in traces:
        if trace.in_round:
            text = _("Trace %s is in another round that is still open.")
        elif trace.purpose != Purpose.WORK or trace.flag or trace.origin == Origin.ADJUDICATED:
            text = _("Trace %s takes no votes: it is decided, flagged, gold, practice or a test.")
        else:
            continue
        raise Invalid({"traces": text % trace.external_id})
    if (labels := people * sum(trace.total_steps for trace in traces)) > MOST_LABELS:
        text = _(
            "This round would have %(n)s step labels, and the most is %(most)s. "
            "Choose fewer or shorter traces, or fewer people."
        )
        raise Invalid({"traces": text % {"n": f"{labels:,}", "most": f"{MOST_LABELS:,}"}})


def _give_seats(rules: Rules, traces: list[Trace], people: Sequence[Membership]) -> set[int]:
    """Returns who has something to label."""
    by_email = {person.user.email: person.pk for person in people}
    votes = Annotation.objects.filter(trace__in=traces, kind=Kind.HUMAN, counts=True)
    voted = {(pk, by_email.get(name)) for pk, name in votes.values_list("trace", "source__name")}
    wanted = {(trace.pk, pk) for trace in traces for pk in by_email.values()} - voted
    theirs = Assignment.objects.filter(trace__in=traces, member__in=people)
    had = {(trace, member): pk for pk, trace, member in theirs.values_list("pk", "trace", "member")}
    earlier = theirs.filter(pk__in=[had[pair] for pair in wanted & had.keys()])
    # Whoever had it as practice has seen the answer.
    earlier = earlier.exclude(purpose=Purpose.PRACTICE, stage=Stage.SUBMITTED)
    stages.apply_to_all(earlier, stages.REOPEN)
    stages.apply_to_all(earlier, stages.ASSIGN, purpose=Purpose.WORK, reason="")
    earlier.filter(stage__in=HOLDING).update(expires_at=None)
    new = {"project": rules.project, "version": rules.version, "stage": stages.ASSIGN.target}
    Assignment.objects.bulk_create(
        Assignment(trace_id=trace, member_id=member, **new)
        for trace, member in sorted(wanted - had.keys())
    )
    return {member for _trace, member in wanted}


def _mark(rules: Rules, traces: list[Trace], *, in_round: bool) -> None:
    Trace.objects.filter(pk__in=[trace.pk for trace in traces]).update(in_round=in_round)
    for trace in traces:
        trace.in_round = in_round
    settle(rules, traces)


def close(
    rules: Rules,
    by: Membership,
    round: Round,
    gold: Collection[int],
    practice: Collection[int],
    *,
    reopen_released: bool = False,
) -> Round:
    """Stop waiting for answers, and set traces aside. That can be done later too."""
    round = Round.objects.select_for_update(no_key=True).get(pk=round.pk)
    traces = lock_traces(rules.project_id, list(traces_in(round).values_list("pk", flat=True)))
    if set(gold) & set(practice):
        raise Invalid({"gold": _("A trace cannot be both gold and practice.")})
    if not reopen_released:
        set_aside = traces_in(round).filter(pk__in=[*gold, *practice])
        refuse_to_reopen(with_client(set_aside).count(), purpose_warning)
    if round.closed_at is None:
        _end(rules, by, round, traces)
    for purpose, pks in ((Purpose.GOLD, gold), (Purpose.PRACTICE, practice)):
        chosen = [trace for trace in traces if trace.pk in pks]
        if len(chosen) < len(set(pks)):
            raise Invalid({purpose.value: _("Choose among the traces of this round.")})
        for trace in chosen:
            _make_known(rules, by, trace)
        set_purpose(by, rules, pks, purpose, reopen_released=True)
    return round


def _end(rules: Rules, by: Membership, round: Round, traces: list[Trace]) -> None:
    """Whoever has not answered may still take a trace that lacks votes, with their draft."""
    unfinished = Assignment.objects.filter(
        trace__in=traces, purpose=Purpose.WORK, stage__in=(Stage.ASSIGNED, Stage.LEASED)
    )
    stages.apply_to_all(unfinished, stages.GIVE_UP)
    round.closed_at = timezone.now()
    round.save(update_fields=["closed_at"])
    text = _("Calibration round “%(name)s” is over. See where a decision differs from your answer.")
    url = inbox.address(rules.project, "overruled")
    inbox.notify(round.member_ids, rules.project, "calibration", text % {"name": round.name}, url)
    audit.record(by, "calibration.closed", rules.project, name=round.name)
    _mark(rules, traces, in_round=False)


def _make_known(rules: Rules, by: Membership, trace: Trace) -> None:
    """An agreed label becomes the lead's decision, which comes before an imported reference."""
    if trace.status != Status.FINAL or trace.final is None:
        raise Conflict(_("Trace %s has no final label yet. Decide it first.") % trace.external_id)
    if not (trace.final.labels or trace.final.outcome):
        text = _("Trace %s has only edits, which cannot be scored. Keep it as work.")
        raise Conflict(text % trace.external_id)
    if trace.origin == Origin.AGREED:
        source = source_of(by, rules.project, Kind.ADJUDICATION)
        agreed = NewRevision(trace.pk, rules.read(trace.final).content)
        decisions.store(rules, by, trace, source, agreed)
