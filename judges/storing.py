"""Keeping a judge's replies, and turning them into its labels."""

from django.db.models import QuerySet

from annotations.models import Annotation, SchemeVersion, Trace
from annotations.redacting.records import redact_answer
from annotations.revisions import NewRevision, record, record_many
from annotations.rules import rules_of
from annotations.work.settle import lock_traces
from judges.models import JudgeRun, Reply
from judges.replies import Judgement, ReplyStatus, stored_content
from judges.selectors import counted_replies, step_scheme
from judges.versions import answers_of, has_labels_of, on_this_trace, versions_used


def store_reply(run: JudgeRun, trace: Trace, found: Judgement) -> None:
    if not lock_traces(run.project_id, [trace.pk]):
        return
    config = run.version.config
    removed = rules_of(run.project).redactor.of_removed  # perhaps since it was asked
    content = stored_content(config, step_scheme(config), trace.total_steps, found)
    content = redact_answer(removed, content)
    reply = Reply(run=run, trace=trace, status=found.status, detail=found.detail)
    reply.windows, reply.shortened = found.windows, found.shortened
    if run.is_preview:
        reply.steps = [_shown(found, step) for step in range(trace.total_steps)]
    elif found.labels:
        reply.answer = content
    if run.is_preview or found.status != ReplyStatus.ANSWERED:
        reply.text = found.text
    said = [reply.detail, reply.text, reply.steps]
    reply.detail, reply.text, reply.steps = removed.redact(said, numbers=False)
    if not run.trial and _is_worth_storing(run, trace, found):
        revision = NewRevision(trace.pk, content, reason=_mark(reply) if found.labels else "")
        stored = record(run.judge.source, run.version, revision)
        reply.revision_pk = stored.revision_pk if found.labels else None
    # A new row, so that a trace that failed again is the last to be asked next time.
    failed_before, _ = Reply.objects.filter(run=run, trace=trace).delete()
    reply.save()
    assert run.counts
    run.counts[ReplyStatus.FAILED] -= failed_before
    run.counts[found.status] += 1
    run.save(update_fields=["counts"])


def count_replies(run: JudgeRun) -> None:
    """Pages read the counts from the run, and `store_reply` keeps them up."""
    run.counts = counted_replies(run)
    run.save(update_fields=["counts"])


def _shown(found: Judgement, step: int) -> dict[str, str | None]:
    shown = {"label": found.labels.get(step), "reason": found.reasons.get(step, "")}
    return shown | ({"category": found.categories[step]} if step in found.categories else {})


def _is_worth_storing(run: JudgeRun, trace: Trace, found: Judgement) -> bool:
    """A refusal, nonsense or half an answer never replaces labels that say more."""
    if found.status in (ReplyStatus.ANSWERED, ReplyStatus.FAILED):
        return found.status == ReplyStatus.ANSWERED
    own = Annotation.objects.filter(trace=trace, source=run.judge.source)
    earlier = own.values_list("current__polarities", flat=True).first() or []
    return len(found.labels) >= len(earlier) - earlier.count(None)


def _mark(reply: Reply) -> str:
    """The revision's reason, which goes wherever the labels go."""
    marks = []
    if reply.windows > 1:
        marks.append(f"Judged in {reply.windows} windows: the trace is too long for one request.")
    if reply.shortened:
        marks.append("The judge saw some long text without its middle.")
    return " ".join(marks)


def reusable(run: JudgeRun, traces: QuerySet[Trace]) -> QuerySet[Trace]:
    """Those that the run's version has answered, and that have other labels now or none."""
    if run.trial:
        return traces.none()
    judge, number = run.judge, run.prompt_version
    return traces.filter(on_this_trace(answers_of(judge, number)), ~has_labels_of(judge, number))


def reuse_answers(run: JudgeRun, pks: list[int]) -> None:
    locked = [trace.pk for trace in lock_traces(run.project_id, pks)]
    kept = answers_of(run.judge, run.prompt_version).filter(trace__in=locked)
    replies = list(kept.order_by("trace", "-pk").distinct("trace"))
    versions = versions_used(replies)
    for version in set(versions.values()):
        _reuse(run, version, [one for one in replies if versions[one.run_id] == version])


def _reuse(run: JudgeRun, version: SchemeVersion, replies: list[Reply]) -> None:
    revisions = [NewRevision(one.trace_id, one.answer, reason=_mark(one)) for one in replies]
    stored = record_many(run.judge.source, version, revisions)
    Reply.objects.bulk_create(
        [
            Reply(
                org_id=run.org_id,
                run=run,
                trace_id=reply.trace_id,
                status=ReplyStatus.ANSWERED,
                revision_pk=recorded.revision_pk,
                reused=True,
                windows=reply.windows,
                shortened=reply.shortened,
            )
            for reply, recorded in zip(replies, stored, strict=True)
        ],
        update_conflicts=True,
        unique_fields=["run", "trace"],
        update_fields=["status", "revision_pk"],
    )
