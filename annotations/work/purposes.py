"""Setting traces aside as gold, practice or test, and explaining their answers."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.models import Annotation, Assignment, Explanation, Kind, Purpose, Rules, Trace
from annotations.models.queue import ONBOARDING, PASSED
from annotations.quality_settings import change_settings
from annotations.released import lock_unsealed
from annotations.reopening import purpose_warning, refuse_to_reopen, with_client
from annotations.revisions import REFERENCE, NewRevision, get_source, record_many
from annotations.work import stages
from annotations.work.grading import regrade_all
from annotations.work.known_answers import has_agreed_label, has_answer
from annotations.work.settle import lock_traces, settle
from tenants import audit
from tenants.errors import Invalid
from tenants.fields import printable
from tenants.models import Membership

MAX_EXPLANATION = 20_000


@dataclass
class Changed:
    changed: int
    no_answer: int  # left as they were: they have neither a final label nor a reference


def set_purpose(
    member: Membership,
    rules: Rules,
    trace_pks: Iterable[int],
    purpose: str,
    *,
    reopen_released: bool = False,
) -> Changed:
    if purpose not in Purpose.values:
        choices = ", ".join(Purpose.values)
        raise Invalid({"purpose": _("Choose one of %(names)s.") % {"names": choices}})
    wanted = [t for t in lock_traces(rules.project_id, trace_pks) if t.purpose != purpose]
    rows = Trace.objects.filter(pk__in=[trace.pk for trace in wanted])
    if purpose != Purpose.WORK:
        _keep_as_reference(member, rules, rows.filter(has_agreed_label(), ~has_answer()))
        rows = rows.filter(has_answer())
        if not reopen_released:
            refuse_to_reopen(with_client(rows).count(), purpose_warning)
    pks = set(rows.values_list("pk", flat=True))
    traces = [trace for trace in wanted if trace.pk in pks]
    if traces:
        Trace.objects.filter(pk__in=pks).update(purpose=purpose, purpose_set_at=timezone.now())
        if purpose == Purpose.WORK:  # Or they would join a release that never held them.
            free = lock_unsealed(trace.batch_id for trace in traces)
            Trace.objects.filter(pk__in=pks).exclude(batch__in=free).update(batch=None)
        _carry_over(pks, purpose)
        for trace in traces:
            trace.purpose = purpose
        settle(rules, traces)
        regrade_all(rules, traces)  # Their answers may have changed while they were work.
        audit.record(member, "traces.purpose_set", rules.project, purpose=purpose, traces=len(pks))
        if purpose == Purpose.PRACTICE:
            change_settings(member, rules.project, serve_practice=True)
    return Changed(changed=len(traces), no_answer=len(wanted) - len(traces))


def _keep_as_reference(member: Membership, rules: Rules, agreed: QuerySet[Trace]) -> None:
    """A copy, so that the known answer stands even if a vote behind it changes or is withdrawn."""
    answers = [
        NewRevision(trace.pk, rules.read(trace.final).content)
        for trace in agreed.select_related("final__version")
        if trace.final
    ]
    if answers:
        source = get_source(rules.project, Kind.REFERENCE, REFERENCE)
        pks = [one.annotation_pk for one in record_many(source, rules.version, answers, member)]
        Annotation.objects.filter(pk__in=pks).update(counts=True)


def _carry_over(trace_pks: set[int], purpose: str) -> None:
    """Whoever has one of the traces open goes on with it as work or gold. Rework stays work."""
    unanswered = Assignment.objects.filter(trace_id__in=trace_pks, annotation=None)
    if purpose in ONBOARDING:
        stages.apply_to_all(unanswered, stages.RELEASE)
        return
    if purpose == Purpose.WORK:  # They hold no seat, and take one when they next act.
        stages.apply_to_all(unanswered, stages.GIVE_UP)
    # A skip in the test scores 0, so that one stays as it is.
    unanswered.exclude(purpose=Purpose.TEST, stage__in=PASSED).update(purpose=purpose)


def explain(member: Membership, rules: Rules, trace: Trace, text: str) -> None:
    text = rules.redactor.of_removed.redact(text)
    Explanation.objects.update_or_create(trace=trace, defaults={"text": printable(text)})
    audit.record(member, "trace.explained", rules.project, trace=trace.external_id)
