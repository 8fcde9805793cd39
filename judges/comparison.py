"""Two prompt versions side by side, on the labeled traces that both have replied to."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _

from analytics.stats.bootstrap import Ratios, Result
from annotations.models import Rules, Trace
from annotations.schemes.stored import details_in
from judges.models import Judge
from judges.replies import ReplyStatus
from judges.sampling import at_most_some
from judges.versions import is_held_out, last_run_of, on_this_trace, replies_of, versions_used
from tenants.bulk import cut

MOST_TRACES, MOST_STEPS, MOST_LISTED = 500, 20_000, 100
TUNING, HELD_OUT = "tuning", "held_out"
_NO_STEPS = "No labeled step is in this part."


@dataclass
class Said:
    label: str | None = None
    reason: str = ""


def compare_versions(rules: Rules, judge: Judge, before: int, after: int) -> Result:
    """A step without an answer is wrong. No step of a held-out task is listed."""
    shared = Trace.objects.filter(project=rules.project_id, final__isnull=False)
    for number in (before, after):
        shared = shared.filter(on_this_trace(_received(judge, number)))
    shared = at_most_some(shared).order_by("draw", "pk")
    sizes = list(shared.values_list("pk", "total_steps")[: MOST_TRACES + 1])
    pks = next(cut(sizes, MOST_TRACES, MOST_STEPS), [])
    old, new = (_said(rules, judge, number, pks) for number in (before, after))
    parts = {TUNING: _Part(), HELD_OUT: _Part()}
    listed: dict[str, list[Result]] = {"fixed": [], "broken": [], "still_wrong": []}
    traces = Trace.objects.filter(pk__in=pks, final__isnull=False).select_related("final")
    for trace in traces.defer("final__content", "facets", "more_facets").order_by("pk"):
        assert trace.final
        counts: Counter[str] = Counter()
        for step, final in enumerate(rules.read(trace.final).labels):
            if final is None:
                continue
            was, now = (said.get(trace.pk, {}).get(step, Said()) for said in (old, new))
            change = _change(was.label == final, now.label == final)
            counts[change] += 1
            if change in listed and len(listed[change]) < MOST_LISTED and not is_held_out(trace):
                place = {"trace": trace.pk, "trace_id": trace.external_id, "step": step}
                labels = {"final": final, "before": vars(was), "after": vars(now)}
                listed[change].append(place | labels)
        parts[HELD_OUT if is_held_out(trace) else TUNING].add(trace.task_key, counts)
    figures = {name: part.result() for name, part in parts.items()}
    return {
        "before": before,
        "after": after,
        **figures,
        "conclusion": _conclusion(figures, before, after),
        "steps": listed,
        "is_sample": len(pks) < len(sizes),
    }


def _received(judge: Judge, number: int) -> Any:
    return replies_of(judge, number).exclude(Q(status=ReplyStatus.FAILED) | Q(reused=True))


def _said(rules: Rules, judge: Judge, number: int, pks: list[int]) -> dict[int, dict[int, Said]]:
    """By trace and step, under today's names. A version's last reply to a trace is its best."""
    last_run_of(judge, number)  # or there is no such version
    received = _received(judge, number).filter(trace__in=pks, answer__isnull=False)
    replies = list(received.order_by("trace", "-pk").distinct("trace").defer("text"))
    versions, said = versions_used(replies), {}
    for reply in replies:
        version = versions[reply.run_id]
        carrier, config = rules.version.history.carrier(version.pk), version.config
        details = details_in(config.steps(reply.answer))
        said[reply.trace_id] = {
            step: Said(label, details.get(str(step), {}).get("notes", ""))
            for step, label in enumerate(carrier.values(config.verdict(reply.answer).values))
        }
    return said


def _change(was_right: bool, is_right: bool) -> str:
    if was_right:
        return "still_right" if is_right else "broken"
    return "fixed" if is_right else "still_wrong"


class _Part:
    def __init__(self) -> None:
        self.ratios = Ratios(dict.fromkeys(("before", "after", "difference"), _NO_STEPS))
        self.counts: Counter[str] = Counter()
        self.tasks: set[int] = set()

    def add(self, task: int, counts: Counter[str]) -> None:
        if not (steps := counts.total()):
            return
        self.counts += counts
        self.tasks.add(task)
        self.ratios.add(
            task,
            before=(counts["still_right"] + counts["broken"], steps),
            after=(counts["still_right"] + counts["fixed"], steps),
            difference=(counts["fixed"] - counts["broken"], steps),
        )

    def result(self) -> Result:
        figures = self.ratios.result()
        sizes = {"tasks": len(self.tasks), "traces": self.ratios.count}
        changes = {name: self.counts[name] for name in ("fixed", "broken", "still_wrong")}
        shares = {name: figures[name] for name in (*self.ratios.reasons, "intervals")}
        return sizes | {"steps": self.counts.total()} | shares | changes


def _conclusion(figures: dict[str, Result], before: int, after: int) -> str:
    if before == after:
        return _("Change the prompt and test it, to compare it with this version.")
    if not any(part["steps"] for part in figures.values()):
        return _("These versions share no labeled trace. Test both on labeled traces.")
    tuning, held_out = (figures[name]["intervals"]["difference"] for name in (TUNING, HELD_OUT))
    if held_out is None:
        text = _("Too few held-out tasks are labeled to tell which version is better.")
    elif held_out[0] > 0:
        text = _("Version %(after)s is better than version %(before)s on the held-out tasks.")
    elif held_out[1] < 0:
        text = _("Version %(after)s is worse than version %(before)s on the held-out tasks.")
    elif tuning and tuning[0] > 0:
        text = _(
            "Version %(after)s is better on the tuning tasks, but the held-out tasks do not "
            "confirm it. The prompt may fit only the examples that you read."
        )
    else:
        text = _("The held-out tasks show no clear difference between these versions.")
    return text % {"before": before, "after": after}
