"""What a run has spent, and what its budget still allows."""

from dataclasses import asdict, dataclass

from django.db.models import F

from judges.models import Judge, JudgeRun
from judges.prompt import TOKENS_PER_STEP, JudgeRequest
from judges.replies import Judgement
from tenants.rls import tenant

RUNS_TO_LEARN_FROM = 20


@dataclass
class Measured:
    """Sums over the replies whose usage the endpoint reported."""

    expected_input: int = 0  # what the platform had estimated
    input: int = 0
    output: int = 0
    steps: int = 0
    longest_output: int = 0


def measured_so_far(judge: Judge, model: str, reply_tokens: int) -> Measured:
    runs = judge.runs.filter(model=model, reply_tokens=reply_tokens).exclude(measured={})
    rows = list(runs.order_by("-pk").values_list("measured", flat=True)[:RUNS_TO_LEARN_FROM])
    total = Measured(**{name: sum(row[name] for row in rows) for name in asdict(Measured())})
    total.longest_output = max((row["longest_output"] for row in rows), default=0)
    return total


class Spending:
    """A request is counted before it is sent, so that a cancel or a crash cannot lose it."""

    def __init__(self, run: JudgeRun) -> None:
        self.run, self.measured = run, Measured(**run.measured)
        self.longest = measured_so_far(run.judge, run.model, run.reply_tokens).longest_output

    def affords(self, wanted: list[int], under_way: list[tuple[JudgeRequest, list[int]]]) -> bool:
        """The lists hold the input tokens of the requests that a trace still needs."""
        if self.run.token_budget is None:
            return True
        # Some servers let a model think past the limit. The first reply shows whether this does.
        if under_way and not self.longest:
            return False
        promised = sum(self._most(plan) - self._guess(sent) for sent, plan in under_way)
        return self.run.tokens + promised + self._most(wanted) <= self.run.token_budget

    def _most(self, plan: list[int]) -> int:
        return sum(plan) + len(plan) * max(self.run.reply_tokens, self.longest)

    def _guess(self, request: JudgeRequest) -> int:
        written = (request.steps - request.first) * TOKENS_PER_STEP
        return request.tokens + min(written, self.run.reply_tokens)

    def sent(self, request: JudgeRequest) -> None:
        self._add(self._guess(request), request.tokens, self._guess(request))

    def answered(self, request: JudgeRequest, reply: Judgement) -> None:
        output, measured = reply.tokens - reply.input_tokens, self.measured
        self.longest = max(self.longest, output)
        measured.longest_output = max(measured.longest_output, output)
        if reply.labels and not reply.estimated_tokens:
            measured.expected_input += request.tokens
            measured.input += reply.input_tokens
            measured.output += output
            measured.steps += request.steps - request.first
        guess = self._guess(request)
        self._add(
            reply.tokens - guess,
            reply.input_tokens - request.tokens,
            reply.estimated_tokens - guess,
        )

    def _add(self, tokens: int, input_tokens: int, estimated_tokens: int) -> None:
        self.run.tokens += tokens
        with tenant(self.run.org_id):
            JudgeRun.objects.filter(pk=self.run.pk).update(
                tokens=F("tokens") + tokens,
                input_tokens=F("input_tokens") + input_tokens,
                estimated_tokens=F("estimated_tokens") + estimated_tokens,
                measured=asdict(self.measured),
            )
