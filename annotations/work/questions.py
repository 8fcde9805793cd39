"""A labeler asks, the trace waits with its draft, and a lead's answer brings it back.

Nothing that the labeler gets here depends on whether the trace is gold.
"""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.models import Assignment, Purpose, Question, Rules, Stage
from annotations.models.queue import MOST_PARKED
from annotations.schemes.steps import no_such_step
from annotations.work import stages
from annotations.work.assignments import assignments_of, has_seat
from annotations.work.editions import Seen, next_edition, refuse_if_stale
from annotations.work.eligibility import refuse_if_barred
from annotations.work.gate import notice_change
from annotations.work.leases import renew
from annotations.work.settle import lock_traces
from annotations.work.submit import acting, pay_for
from tenants import audit, inbox
from tenants.errors import Conflict, Invalid
from tenants.models import Membership, Project
from tenants.prepared import or_404, save
from tenants.roles import MANAGE
from tenants.selectors import projects_of

MAX_QUESTION, MAX_ANSWER = 2000, 5000
MOST_ON_A_TRACE = 20


def questions_for(member: Membership, project: Project) -> QuerySet[Question]:
    """Leads read all of them, and anyone else only their own."""
    asked = Question.objects.filter(project=project)
    asked = asked.select_related("assignment__trace", "assignment__member__user", "example_in")
    asked = asked.defer("assignment__draft", "example_in__text")
    return asked if member.role in MANAGE else asked.filter(assignment__member=member)


def get_question(member: Membership, project: Project, pk: int) -> Question:
    return get_object_or_404(questions_for(member, project), pk=pk)


def thread_of(assignment: Assignment) -> list[Question]:
    return list(assignment.questions.order_by("pk")) if assignment.has_questions else []


def ask(
    rules: Rules,
    member: Membership,
    pk: int,
    text: str,
    step: int | None = None,
    draft: Any = None,
    active_seconds: float = 0,
    *,
    seen: Seen | None = None,
) -> Question:
    """Park the trace. A question that is still open is not asked twice."""
    removed = rules.redactor.of_removed  # Their page may still show a value that was removed.
    text, draft = removed.redact(text), removed.redact(draft, numbers=False)
    with acting(rules, member, pk, active_seconds) as (labeler, assignment):
        trace, thread = assignment.trace, thread_of(assignment)
        if not text.strip():
            raise Invalid({"text": _("Write your question.")})
        if step is not None and step >= trace.total_steps:
            raise Invalid({"step": no_such_step(trace.total_steps)})
        stages.check(assignment, stages.PARK)
        refuse_if_barred(member, labeler, assignment.purpose)
        _refuse_unless_useful(assignment, thread)
        if draft is not None and draft != assignment.draft:
            refuse_if_stale(assignment, seen)
            next_edition(assignment, seen)
            assignment.draft, assignment.draft_saved_at = draft, timezone.now()
        renew(rules, trace, assignment)  # which takes the seat again after a lease ran out
        pay_for(labeler, assignment, active_seconds)
        stages.apply(assignment, stages.PARK)
        assignment.has_questions = True
        save(assignment)
        notice_change(rules)  # a target may go on without this trace
        same = (q for q in thread if (q.step, q.text, q.answered_at) == (step, text, None))
        return next(same, None) or _send(rules.project, assignment, step, text)


def _refuse_unless_useful(assignment: Assignment, thread: list[Question]) -> None:
    if assignment.purpose == Purpose.TEST:
        raise Conflict(_("You cannot ask questions during the qualifying test."))
    if assignment.purpose == Purpose.WORK and not has_seat(assignment):
        raise Conflict(_("This trace no longer needs your answer. Skip it instead."))
    if len(thread) >= MOST_ON_A_TRACE:
        text = _("You have asked %(n)s questions about this trace. Submit it, or skip it.")
        raise Conflict(text % {"n": len(thread)})
    parked = assignments_of(assignment.member_id, assignment.project_id).filter(stage=Stage.PARKED)
    if parked.exclude(pk=assignment.pk).count() >= MOST_PARKED:
        text = _(
            "%(n)s of your traces are waiting for an answer. Finish or skip one of them first."
        )
        raise Conflict(text % {"n": MOST_PARKED})


def _address(project: Project, question: Question) -> str:
    step = "" if question.step is None else f"#step-{question.step + 1}"
    return inbox.address(project, "question", question.pk) + step


def _send(project: Project, assignment: Assignment, step: int | None, text: str) -> Question:
    question = Question.objects.create(project=project, assignment=assignment, step=step, text=text)
    leads = [lead for lead in inbox.leads_of(project) if lead.pk != assignment.member_id]
    line = _("%(name)s has a question about a trace.") % {"name": assignment.member}
    inbox.notify(leads, project, "question", line, _address(project, question))
    return question


def answer(rules: Rules, by: Membership, pk: int, text: str) -> Question:
    """The trace returns once all of its questions are answered. A lead may correct their own."""
    project, text = rules.project, rules.redactor.of_removed.redact(text)
    if not text.strip():
        raise Invalid({"text": _("Write your answer.")})
    or_404(lock_traces(project.pk, [get_question(by, project, pk).assignment.trace_id]))
    question = get_question(by, project, pk)
    if question.answer == text:
        return question
    if question.answered_by not in (None, by):
        refusal = _("%(name)s has already answered this question.")
        raise Conflict(refusal % {"name": question.answered_by})
    question.answer, question.answered_by, question.answered_at = text, by, timezone.now()
    question.save(update_fields=["answer", "answered_by", "answered_at"])
    assignment = question.assignment
    if not assignment.questions.filter(answered_at=None).exists():
        move = stages.UNPARK_REWORK if assignment.reviews.exists() else stages.UNPARK
        stages.apply_to_all(Assignment.objects.filter(pk=assignment.pk), move)
        notice_change(rules)
    inbox.seen(inbox.leads_of(project), project, "question", _address(project, question))
    if projects_of(assignment.member).filter(pk=project.pk).exists():
        url = inbox.address(project, "assignment", assignment.pk)
        line = _("A lead answered your question.")
        inbox.notify([assignment.member], project, "answer", line, url)
    audit.record(by, "question.answered", project, question=pk)
    return question
