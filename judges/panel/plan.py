"""The panel's labels, the order in which people should check them, and what that will gain."""

from dataclasses import dataclass

import numpy as np

from analytics.stats.bootstrap import MIN_TRACES, Array, Result, estimate, pools_of
from judges.panel.model import predict
from judges.panel.votes import UNKNOWN, Votes

MIN_TASKS, MIN_STEPS = 10, 50
STRATA = 3
# A stratum's correction starts from this many errors that were both expected and found.
PRIOR_ERRORS = 2.0
CURVE_POINTS = 20
NOTHING_LEFT = "Every judged trace has a final label."


@dataclass
class Panel:
    votes: Votes
    labels: Array  # by step
    confidences: Array  # by step: the chance that its label is right

    @property
    def uncertainty(self) -> Array:
        """Expected errors per step, since a trace costs people its steps."""
        return self.votes.by_trace(1 - self.confidences) / self.votes.lengths


def labeled_so_far(votes: Votes) -> tuple[int, int]:
    """Tasks and steps with a known label."""
    known = votes.truth != UNKNOWN
    return len(np.unique(votes.tasks[votes.trace_of[known]])), int(known.sum())


def convene(votes: Votes, *, first_error: bool = False) -> Panel:
    return decide(votes, predict(votes), first_error=first_error)


def decide(votes: Votes, chances: Array, *, first_error: bool = False) -> Panel:
    """With `first_error`, label 0 is right, 1 is wrong, and an error lasts to the trace's end."""
    labels = chances.argmax(axis=1)
    if first_error:
        for start, end in zip(votes.starts, votes.starts + votes.lengths, strict=True):
            gains = np.append(0, (chances[start:end, 0] - chances[start:end, 1]).cumsum())
            labels[start:end] = np.arange(end - start) >= gains.argmax()
    return Panel(votes, labels, chances[np.arange(len(labels)), labels])


def order(panel: Panel, waiting: Array, lots: Array, audit_share: float) -> tuple[Array, Array]:
    """The waiting traces in the order to serve them, and which of those places are audits.

    Audits are spread evenly, so that share of the work is random wherever people stop.
    """
    traces = np.flatnonzero(waiting)
    by_doubt = iter(traces[np.argsort(-panel.uncertainty[traces], kind="stable")].tolist())
    by_lot = iter(traces[np.argsort(lots[traces], kind="stable")].tolist())
    audits = np.diff((np.arange(len(traces) + 1) * audit_share + 1e-9).astype(int)) > 0
    served: dict[int, None] = {}
    for is_audit in audits:
        served[next(t for t in (by_lot if is_audit else by_doubt) if t not in served)] = None
    return np.array(list(served), dtype=int), audits


def forecast(panel: Panel, queue: Array, total_steps: int) -> Result:
    """Expected accuracy as people work through `queue`, counting their labels as right.

    The panel's own confidence is corrected by how it fared on held-out labeled traces of like
    uncertainty. Going by strata keeps that fair after people were sent to the hardest traces.
    """
    votes, uncertainty = panel.votes, panel.uncertainty
    if not len(queue):
        empty = estimate(np.zeros((1, 1)), lambda t: {"accuracy": t[:, 0] / 0}, NOTHING_LEFT)
        return empty | {"curve": [], "thin": False}
    lengths = votes.lengths[queue]
    cuts = np.quantile(np.repeat(uncertainty[queue], lengths), np.arange(1, STRATA) / STRATA)
    within = np.searchsorted(cuts, uncertainty)[:, None] == np.arange(STRATA)

    known = votes.truth != UNKNOWN
    labeled = votes.by_trace(known) > 0
    found = votes.by_trace(known & (panel.labels != votes.truth))
    expected = votes.by_trace(known * (1 - panel.confidences))
    pools = pools_of(votes.tasks[labeled])
    parts = np.hstack([within * found[:, None], within * expected[:, None]])[labeled]
    sums = np.column_stack([np.bincount(pools, part) for part in parts.T])

    ahead = (within * (uncertainty * votes.lengths)[:, None])[queue]
    left = np.vstack([ahead[::-1].cumsum(axis=0)[::-1], np.zeros(STRATA)])
    efforts = 1 - (lengths.sum() - np.append(0, lengths.cumsum())) / total_steps
    marks = np.arange(1, CURVE_POINTS + 1) / CURVE_POINTS
    # A mark just past the start would be drawn as a flat stretch under the same name.
    marks = marks[(marks > efforts[0] + 0.5 / CURVE_POINTS) | (marks == 1)]
    stops = np.unique(np.searchsorted(efforts, np.append(0, marks - 1e-9))).tolist()

    def statistic(totals: Array) -> dict[str, Array]:
        correction = (totals[:, :STRATA] + PRIOR_ERRORS) / (totals[:, STRATA:] + PRIOR_ERRORS)
        shares = {str(stop): correction @ left[stop] / total_steps for stop in stops}
        shares["accuracy"] = correction @ left[0] / lengths.sum()
        return {name: np.clip(1 - wrong, 0, 1) for name, wrong in shares.items()}

    figures = estimate(sums, statistic, NOTHING_LEFT)
    checked = within[labeled].sum(axis=0)[within[queue].any(axis=0)]
    return {
        "accuracy": figures["accuracy"],
        "intervals": {"accuracy": figures["intervals"]["accuracy"]},
        "reasons": {},
        "thin": bool(checked.min() < MIN_TRACES),
        "curve": [
            {"effort": round(float(efforts[stop]), 6), "traces": stop}
            | {"accuracy": figures[str(stop)], "interval": figures["intervals"][str(stop)]}
            for stop in stops
        ],
    }
