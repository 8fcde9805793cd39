"""The job that puts traces to a judge. Threads only wait for the endpoint; this one stores."""

from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

from django.conf import settings
from django.db.models import Exists, F, OuterRef, QuerySet

from annotations.models import Annotation, Trace
from annotations.models.bodies import unpack
from annotations.redacting.records import redact_answer
from annotations.revisions import NewRevision, record
from annotations.rules import rules_of
from annotations.search.background import catch_up
from annotations.search.narrowing import narrow
from annotations.work.settle import lock_traces
from jobs.runner import Run, Stopped
from judges.endpoint import Endpoint, JudgeRequest
from judges.models import JudgeRun, Reply
from judges.replies import Judgement, ReplyStatus, stored_content
from judges.selectors import reply_counts, step_scheme
from tenants.bulk import sized_batches, stored_bytes
from tenants.errors import Refused
from tenants.outbound import check_url
from tenants.rls import tenant
from tenants.secrets import decrypt

FAILURES_IN_A_ROW = 5
LOOK_FOR_CANCEL_SECONDS = 2


def run(attempt: Run) -> dict[str, Any]:
    with tenant(attempt.job.org_id):
        runs = JudgeRun.objects.select_related("judge__source", "version")
        judge_run = runs.filter(job=attempt.job).first()
    if judge_run is None:
        raise Stopped
    url, stored_key = check_url(judge_run.base_url, "base_url"), judge_run.judge.encrypted_key
    scheme = step_scheme(judge_run.version.config)
    endpoint = Endpoint(judge_run, scheme, url, decrypt(stored_key) if stored_key else "")
    if attempt.job.project and "search" in attempt.job.params:
        catch_up(attempt.job.project)
    with endpoint.client:
        return Session(attempt, judge_run, endpoint).work()


class Session:
    """One attempt at the traces that a run still has to ask about."""

    def __init__(self, attempt: Run, judge_run: JudgeRun, endpoint: Endpoint) -> None:
        self.attempt, self.run, self.endpoint = attempt, judge_run, endpoint
        self.width = min(judge_run.judge.concurrency, settings.PRM_JUDGE_MAX_CONCURRENCY)
        self.asked: dict[Future[Judgement], tuple[Trace, int]] = {}  # with the tokens set aside
        self.done = self.failures = 0
        self.trouble = ""
        job, self.traces = attempt.job, Trace.objects.filter(project_id=judge_run.project_id)
        with tenant(judge_run.org_id):
            if line := job.params.get("search"):
                assert job.created_by and job.project
                self.traces = narrow(job.created_by, job.project, self.traces, line)
            if "traces" in job.params:
                self.traces = self.traces.filter(pk__in=job.params["traces"])
            self.total = self.left().count()

    def left(self) -> QuerySet[Trace]:
        run = self.run
        traces = self.traces.filter(total_steps__gt=0)
        replies = Reply.objects.filter(trace=OuterRef("pk"))
        traces = traces.exclude(Exists(replies.filter(run=run).exclude(status=ReplyStatus.FAILED)))
        if run.trial:
            return traces
        alike = run.judge.runs.filter(prompt_version=run.prompt_version, trial=False)
        return traces.exclude(Exists(replies.filter(run__in=alike, status=ReplyStatus.ANSWERED)))

    def work(self) -> dict[str, Any]:
        pool = ThreadPoolExecutor(self.width, "judge")
        try:
            within_budget = self._ask_all(pool)
            while self.asked:
                self._collect()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        if self.trouble:
            raise Refused(self.trouble)
        with tenant(self.run.org_id):
            counts, left = reply_counts(self.run), self.left().count()
        return {
            "run": self.run.pk,
            "source": self.run.judge.source.name,
            "replies": counts,
            "tokens": self.run.tokens,
            "left": left,
            "out_of_budget": not within_budget,
        }

    def _questions(self) -> Iterator[tuple[Trace, JudgeRequest]]:
        left, size = self.left().select_related("body"), stored_bytes("body__data")
        for batch in sized_batches(self.run.org_id, left, size, 50, 2_000_000):
            for trace in batch:
                # Not `trace.content`, which would keep the whole batch unpacked.
                question = self.endpoint.question(unpack(trace.body.data))
                if unasked := self.endpoint.too_long(question):
                    self._store(trace, unasked)
                else:
                    yield trace, question

    def _ask_all(self, pool: ThreadPoolExecutor) -> bool:
        """False if the budget ran out first."""
        for trace, question in self._questions():
            cost = question.tokens + self.run.reply_tokens
            while self.asked and (len(self.asked) >= self.width or not self._affords(cost)):
                self._collect()
            if self.trouble:
                break
            if not self._affords(cost):
                return False
            self.asked[pool.submit(self.endpoint.ask, question)] = (trace, cost)
        return True

    def _affords(self, cost: int) -> bool:
        promised = self.run.tokens + cost + sum(tokens for _, tokens in self.asked.values())
        return self.run.token_budget is None or promised <= self.run.token_budget

    def _collect(self) -> None:
        finished = wait(self.asked, LOOK_FOR_CANCEL_SECONDS, FIRST_COMPLETED).done
        if not finished:
            self._report()
        for future in finished:
            found = future.result()
            self._store(self.asked.pop(future)[0], found)
            self.failures = self.failures + 1 if found.status == ReplyStatus.FAILED else 0
            if found.fatal or self.failures >= min(FAILURES_IN_A_ROW, self.total):
                self.trouble = found.detail

    def _report(self) -> None:
        self.attempt.progress(self.done / max(self.total, 1))

    def _store(self, trace: Trace, found: Judgement) -> None:
        run, shown = self.run, self.run.trial or found.status != ReplyStatus.ANSWERED
        self.done += 1
        run.tokens += found.tokens
        steps = [
            {"label": found.labels.get(step), "reason": found.reasons.get(step, "")}
            for step in range(trace.total_steps if run.trial else 0)
        ]
        reply = {"status": found.status, "detail": found.detail, "steps": steps}
        with tenant(run.org_id):
            self._report()
            JudgeRun.objects.filter(pk=run.pk).update(tokens=F("tokens") + found.tokens)
            if not lock_traces(run.project_id, [trace.pk]):
                return
            reply["text"] = found.text if shown else ""
            removed = rules_of(run.project).redactor.of_removed  # perhaps since it was asked
            reply = removed.redact(reply, numbers=False)
            Reply.objects.update_or_create(run=run, trace=trace, defaults=reply)
            if not run.trial and self._is_worth_storing(trace, found):
                config, scheme = self.endpoint.config, self.endpoint.scheme
                content = stored_content(config, scheme, trace.total_steps, found)
                record(
                    run.judge.source,
                    run.version,
                    NewRevision(trace.pk, redact_answer(removed, content)),
                )

    def _is_worth_storing(self, trace: Trace, found: Judgement) -> bool:
        """A refusal, nonsense or half an answer never replaces labels that say more."""
        if found.status in (ReplyStatus.ANSWERED, ReplyStatus.FAILED):
            return found.status == ReplyStatus.ANSWERED
        own = Annotation.objects.filter(trace=trace, source=self.run.judge.source)
        earlier = own.values_list("current__polarities", flat=True).first() or []
        return len(found.labels) >= len(earlier) - earlier.count(None)
