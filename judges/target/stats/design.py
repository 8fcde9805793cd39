"""The cheapest way to a bound: how far to raise the stake, and each trace's chance to be drawn.

It goes by expected errors. If they are off, the work takes longer, and the bound is as valid.
"""

from dataclasses import astuple, dataclass

import numpy as np

from analytics.stats.bootstrap import Array
from judges.target.stats.bound import log_payoff

# A trace stays with chance exp(-rise * (steps - guess) * effort). Above 1, a payoff is positive.
EFFORTS = np.array([1.1, 1.5, 2.2, 3.5, 7, np.inf])
RISES = np.append(1e-9, np.geomspace(0.1, 60, 17))  # in units of log(1 / risk) / allowed errors
CLUSTERING = 0.15  # how alike the steps of one trace are in being wrong
MOST_TRACES = 400  # the design is worked out on this many


@dataclass
class Pool:
    """The traces that can be drawn."""

    steps: Array
    doubt: Array  # the share of steps that is expected to be wrong
    guess: Array  # as in the ledger
    held: Array  # the stake so far

    def options(self, stake: Array | float) -> tuple[Array, Array]:
        """By trace and effort: the chance to be drawn, and the evidence to expect."""
        steps, doubt, guess, held = (x[:, None] for x in astuple(self))
        chance = chance_of(steps - guess, stake - held, EFFORTS)
        # As if a trace had either no error, or the number that gives the right variance.
        share = doubt + (1 - doubt) * (CLUSTERING + (1 - CLUSTERING) / steps)
        faulty, clean = (log_payoff(x - guess, chance, stake - held) for x in (share * steps, 0))
        payoff = clean + doubt / share * (faulty - clean)
        # A trace that is drawn also takes its guess out of the pool.
        return chance, chance * (held * (doubt * steps - guess) + payoff + stake * guess)


@dataclass
class Design:
    stake: float
    efforts: Array  # by trace
    chances: Array  # by trace


def chance_of(most_excess: Array, rise: Array | float, effort: Array) -> Array:
    return -np.expm1(-rise * most_excess * effort)


def cheapest(pool: Pool, stake: float, owed: float, allowed: float, risk: float) -> Design:
    """Few steps for people, such that the pool is proven to hold at most `allowed` wrong ones.

    `owed` is the evidence, as a logarithm, that earlier rounds have left to be found.
    """
    stakes = stake + RISES * -np.log(risk) / max(allowed, 1)
    order = np.lexsort((pool.doubt, np.log2(pool.steps).round(), pool.held))
    count = min(MOST_TRACES, len(order))
    some = order[((np.arange(count) + 0.5) * len(order) / count).astype(int)]
    part = Pool(*(column[some] for column in astuple(pool)))
    chance, gain = part.options(stakes[:, None, None])
    cost = chance * part.steps[:, None]
    needed = (owed + (pool.guess.sum() - allowed) * stakes) * part.steps.sum() / pool.steps.sum()

    def totals(log_price: Array) -> tuple[Array, Array]:
        """Cost and evidence at each stake, if evidence is worth this many steps."""
        best = (cost - (np.exp(log_price) / stakes)[:, None, None] * gain).argmin(2)[..., None]
        return tuple(np.take_along_axis(x, best, 2).sum(axis=(1, 2)) for x in (cost, gain))

    low, high = np.full(len(stakes), -1.0), np.full(len(stakes), 8.0)
    for _ in range(10):
        middle = (low + high) / 2
        enough = totals(middle)[1] >= needed
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    costs, gains = totals(high)
    if not (gains >= needed).any():
        return Design(stakes[0], np.full(len(order), np.inf), np.ones(len(order)))
    at = int(np.where(gains >= needed, costs, np.inf).argmin())
    chance, gain = pool.options(stakes[at])
    best = (chance * pool.steps[:, None] - np.exp(high[at]) / stakes[at] * gain).argmin(axis=1)
    return Design(float(stakes[at]), EFFORTS[best], chance[np.arange(len(best)), best])
