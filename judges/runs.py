"""The job that puts traces to a judge. Threads only wait for the endpoint; this one stores."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

from django.conf import settings
from django.db.models import F, OuterRef, QuerySet, Subquery

from annotations.models import Annotation, Trace
from annotations.models.bodies import unpack
from annotations.rules import rules_of
from annotations.search.background import catch_up
from annotations.search.narrowing import narrow
from annotations.work.gate import notice_change
from jobs.runner import Run, Stopped
from judges.endpoint import Endpoint
from judges.models import JudgeRun
from judges.replies import Judgement, ReplyStatus
from judges.selectors import reply_counts, step_scheme
from judges.spending import Spending
from judges.storing import count_replies, reusable, reuse_answers, store_reply
from judges.versions import answers_of, has_labels_of, on_this_trace, replies_of
from judges.windows import Setup, Windows
from tenants.bulk import key_batches, sized_batches, stored_bytes
from tenants.errors import Refused
from tenants.outbound import check_url
from tenants.rls import tenant
from tenants.secrets import decrypt

FAILURES_IN_A_ROW = 5
REJECTIONS_IN_A_ROW = 50  # They cost nothing, and the attempts at one task may share the cause.
LOOK_FOR_CANCEL_SECONDS = 2


def run(attempt: Run) -> dict[str, Any]:
    job = attempt.job
    with tenant(job.org_id):
        runs = JudgeRun.objects.select_related("judge__source", "version", "project")
        judge_run = runs.filter(job=job).first()
    if judge_run is None:
        raise Stopped
    if job.project and "search" in job.params:
        catch_up(job.project)
    _reuse(attempt, judge_run)
    if judge_run.reuse_only:
        _tell_target(judge_run)
        return _summary(judge_run) | {"other_versions": _with_other_labels(judge_run)}
    url, stored_key = check_url(judge_run.base_url, "base_url"), judge_run.judge.encrypted_key
    scheme = step_scheme(judge_run.version.config)
    endpoint = Endpoint(judge_run, scheme, url, decrypt(stored_key) if stored_key else "")
    with endpoint.client:
        return Session(attempt, judge_run, endpoint).work()


def _chosen(attempt: Run, run: JudgeRun) -> QuerySet[Trace]:
    job, traces = attempt.job, Trace.objects.filter(project_id=run.project_id, total_steps__gt=0)
    with tenant(run.org_id):
        if line := job.params.get("search"):
            assert job.created_by and job.project
            traces = narrow(job.created_by, job.project, traces, line)
    return traces.filter(pk__in=job.params["traces"]) if "traces" in job.params else traces


def _reuse(attempt: Run, run: JudgeRun) -> None:
    with tenant(run.org_id):
        count_replies(run)
    traces = reusable(run, _chosen(attempt, run))
    batches = key_batches(run.org_id, traces, F("total_steps") * 1, 200, 10_000)
    for number, pks in enumerate(batches, 1):
        with tenant(run.org_id):
            attempt.progress(number / (number + 10) if run.reuse_only else 0)
            reuse_answers(run, pks)
    with tenant(run.org_id):
        count_replies(run)


def _tell_target(run: JudgeRun) -> None:
    if not run.trial:
        with tenant(run.org_id):
            notice_change(rules_of(run.project))


def _with_other_labels(run: JudgeRun) -> int:
    with tenant(run.org_id):
        labeled = Annotation.objects.filter(
            source=run.judge.source, current__polarities__overlap=[-1, 0, 1]
        )
        traces = Trace.objects.filter(pk__in=labeled.values("trace"))
        return traces.exclude(has_labels_of(run.judge, run.prompt_version)).count()


def _summary(run: JudgeRun) -> dict[str, Any]:
    with tenant(run.org_id):
        run.refresh_from_db(fields=["tokens", "input_tokens", "estimated_tokens"])
        return {
            "run": run.pk,
            "source": run.judge.source.name,
            "replies": reply_counts(run),
            "reused": run.replies.filter(reused=True).count(),
            "in_windows": run.replies.filter(windows__gt=1).count(),
            "tokens": run.tokens,
            "estimated_tokens": run.estimated_tokens,
            "cost": run.cost,
            "left": 0,
            "out_of_budget": False,
        }


class Session:
    """One attempt at the traces that a run still has to ask about."""

    def __init__(self, attempt: Run, judge_run: JudgeRun, endpoint: Endpoint) -> None:
        self.attempt, self.run, self.endpoint = attempt, judge_run, endpoint
        self.width = min(judge_run.judge.concurrency, settings.PRM_JUDGE_MAX_CONCURRENCY)
        limits = judge_run.reply_tokens, judge_run.context_tokens
        self.setup = Setup(judge_run.prompt, endpoint.config, endpoint.scheme, *limits)
        self.ready: deque[tuple[Trace, Windows]] = deque()  # for their next request
        self.asked: dict[Future[Judgement], tuple[Trace, Windows]] = {}
        self.done = self.failures = self.rejections = 0
        self.trouble, self.has_replied = "", False
        self.traces = _chosen(attempt, judge_run)
        with tenant(judge_run.org_id):
            self.total, self.spending = self.left().count(), Spending(judge_run)

    def left(self) -> QuerySet[Trace]:
        run = self.run
        traces = self.traces.exclude(on_this_trace(run.replies.exclude(status=ReplyStatus.FAILED)))
        if run.is_preview:
            return traces
        return traces.exclude(on_this_trace(answers_of(run.judge, run.prompt_version)))

    def work(self) -> dict[str, Any]:
        pool = ThreadPoolExecutor(self.width, "judge")
        try:
            self._ask_all(pool)
            self.endpoint.stopped.set()
            while self.asked:
                self._collect()
        finally:
            self.endpoint.stopped.set()
            pool.shutdown(wait=False, cancel_futures=True)
        _tell_target(self.run)
        if self.trouble:
            raise Refused(self.trouble)
        with tenant(self.run.org_id):
            result = _summary(self.run) | {"left": self.left().count()}
            result["out_of_budget"] = bool(self.ready)
            usable = self.run.replies.filter(status__in=[ReplyStatus.ANSWERED, ReplyStatus.PARTIAL])
            last = self.run.replies.order_by("pk").last()
            if last is None or usable.exists():
                return result
            self.attempt.row.update(result=result)
        raise Refused(f"No reply held a label, so no label was changed. The last: {last.detail}")

    def _traces(self) -> Iterator[Trace]:
        """Those that failed before come last, so that they cannot hold up the others."""
        run, size = self.run, stored_bytes("body__data")
        replies = run.replies if run.is_preview else replies_of(run.judge, run.prompt_version)
        failed = replies.filter(status=ReplyStatus.FAILED)
        latest = Subquery(failed.filter(trace=OuterRef("pk")).order_by("-pk").values("pk")[:1])
        with tenant(run.org_id):
            again = self.left().filter(on_this_trace(failed)).order_by(latest.asc())
            again_pks = list(again.values_list("pk", flat=True))
        fresh = self.left().exclude(on_this_trace(failed)).select_related("body")
        for batch in sized_batches(run.org_id, fresh, size, 50, 2_000_000):
            yield from batch
        for pk in again_pks:
            with tenant(run.org_id):
                batch = list(Trace.objects.filter(pk=pk).select_related("body"))
            yield from batch

    def _ask_all(self, pool: ThreadPoolExecutor) -> None:
        """What is still `ready` afterwards was not within the budget."""
        traces = self._traces()
        while not self.trouble:
            if not self.ready and (trace := next(traces, None)):
                # Not `trace.content`, which would keep the whole batch unpacked.
                self._go_on(trace, Windows(self.setup, unpack(trace.body.data)))
            elif self.ready and self._may_send(self.ready[0][1]):
                trace, windows = self.ready.popleft()
                assert windows.request
                self.spending.sent(windows.request)
                self.asked[pool.submit(self.endpoint.ask, windows.request)] = (trace, windows)
            elif self.asked:
                self._collect()
            else:
                return

    def _may_send(self, windows: Windows) -> bool:
        under_way = [(one.request, one.planned) for _, one in self.asked.values() if one.request]
        return len(under_way) < self.width and self.spending.affords(windows.planned, under_way)

    def _collect(self) -> None:
        finished = wait(self.asked, LOOK_FOR_CANCEL_SECONDS, FIRST_COMPLETED).done
        if not finished:
            self._report()
        for future in finished:
            reply, (trace, windows) = future.result(), self.asked.pop(future)
            assert windows.request
            self.spending.answered(windows.request, reply)
            windows.take(reply)
            self._go_on(trace, windows)
            if self._is_hopeless(reply):
                self.trouble = self.trouble or reply.detail

    def _is_hopeless(self, reply: Judgement) -> bool:
        if reply.status != ReplyStatus.FAILED:
            self.failures, self.rejections, self.has_replied = 0, 0, True
        elif reply.is_rejection:
            self.rejections += 1
        else:
            self.failures += 1
        is_shut_out = reply.is_rejection and reply.code == 403 and not self.has_replied
        is_down = self.failures >= max(min(FAILURES_IN_A_ROW, self.total), 1)
        return reply.fatal or is_shut_out or is_down or self.rejections >= REJECTIONS_IN_A_ROW

    def _report(self) -> None:
        self.attempt.progress(self.done / max(self.total, 1))

    def _go_on(self, trace: Trace, windows: Windows) -> None:
        if windows.request:
            self.ready.appendleft((trace, windows))
            return
        self.done += 1
        with tenant(self.run.org_id):
            self._report()
            store_reply(self.run, trace, windows.found)
