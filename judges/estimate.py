"""What a run is expected to spend, from a sample of its traces."""

from dataclasses import dataclass

from django.db.models import Count, QuerySet, Sum

from annotations.models import Rules, Trace
from annotations.traces.sizes import body_sizes
from judges.models import Judge
from judges.prompt import BYTES_PER_TOKEN, TOKENS_PER_STEP
from judges.sampling import part_of
from judges.selectors import step_scheme
from judges.services import traces_to_judge
from judges.spending import measured_so_far
from judges.versions import answers_of, current_version, on_this_trace, prompt_of
from judges.windows import Setup, Windows
from tenants.bulk import cut
from tenants.models import Membership
from traceformats.limits import MB

SAMPLE_TRACES, SAMPLE_BYTES = 40, 4 * MB


@dataclass
class Estimate:
    already_answered: int  # traces, by this version: they cost nothing
    traces: int
    steps: int
    counted: bool  # or else these three are scaled up from a sample
    sampled_traces: int = 0
    in_windows: int = 0
    too_long: int = 0
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    tokens: int = 0
    cost: float | None = None
    most_tokens: int = 0  # if every reply is as long as it may be
    most_cost: float | None = None
    calibrated: bool = False  # by what the endpoint reported in earlier runs


def estimate_run(
    by: Membership,
    rules: Rules,
    judge: Judge,
    search: str,
    labeled: bool = False,
    trial: bool = False,
) -> Estimate:
    traces = traces_to_judge(by, rules.project, search, labeled, trial)
    asks_again = trial and not labeled
    answered = on_this_trace(
        answers_of(judge, None if asks_again else current_version(rules, judge))
    )
    part = part_of(rules.project, traces)
    left = part.traces.exclude(answered)
    totals = left.aggregate(traces=Count("pk"), steps=Sum("total_steps", default=0))
    counts = max(part.size - totals["traces"], 0), totals["traces"], totals["steps"]
    answered_traces, left_traces, steps = map(part.scaled, counts)
    found = Estimate(answered_traces, left_traces, steps, part.is_all)
    if sample := _sample(left):
        _extrapolate(found, rules, judge, sample)
    measured = measured_so_far(judge, judge.model, judge.reply_tokens)
    longest = found.requests * max(judge.reply_tokens, measured.longest_output)
    per_step: float = TOKENS_PER_STEP
    if measured.steps:
        found.calibrated, per_step = True, measured.output / measured.steps
        found.input_tokens = round(found.input_tokens * measured.input / measured.expected_input)
    found.output_tokens = min(round(found.steps * per_step), longest)
    found.tokens = found.input_tokens + found.output_tokens
    found.most_tokens = found.input_tokens + longest
    found.cost = judge.cost_of(found.input_tokens, found.output_tokens)
    found.most_cost = judge.cost_of(found.input_tokens, longest)
    return found


def _sample(traces: QuerySet[Trace]) -> list[Trace]:
    pks = list(traces.order_by("draw").values_list("pk", flat=True)[:SAMPLE_TRACES])
    sizes = body_sizes(pks)
    within = next(cut(((pk, sizes[pk]) for pk in pks if pk in sizes), len(pks), SAMPLE_BYTES), [])
    return list(Trace.objects.filter(pk__in=within).select_related("body"))


def _extrapolate(found: Estimate, rules: Rules, judge: Judge, sample: list[Trace]) -> None:
    """The prompt and the task are paid once for each trace, and the rest grows with its steps."""
    limits = judge.reply_tokens, judge.context_tokens
    setup = Setup(prompt_of(rules, judge), rules.config, step_scheme(rules.config), *limits)
    plans = [Windows(setup, trace.content) for trace in sample]
    sent = [windows for windows in plans if windows.planned]
    by_trace = found.traces / len(sample)
    by_step = found.steps / sum(trace.total_steps for trace in sample)
    once = sum(min(windows.fixed // BYTES_PER_TOKEN, windows.planned[0]) for windows in sent)
    rest = sum(sum(windows.planned) for windows in sent) - once
    further = [len(windows.planned) - 1 for windows in sent]
    found.sampled_traces = len(sample)
    found.input_tokens = round(once * by_trace + rest * by_step)
    found.requests = round(len(sent) * by_trace + sum(further) * by_step)
    found.in_windows = round(sum(map(bool, further)) * by_trace)
    found.too_long = round((len(plans) - len(sent)) * by_trace)
