"""Pairs of a better and a worse trace of one task."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice
from typing import Generic, NamedTuple, TypeVar

from exports.writing.cases import Row
from exports.writing.options import Paired
from exports.writing.output import Output

T = TypeVar("T")
Scored = tuple[float, Row]

# Kept at each end of a huge task beyond the most pairs, for rows of one trace, which are no pair.
_SPARE = 50
# How much of a task's traces stays rendered in memory. Beyond it they are read again.
_RENDERED_BYTES = 16 << 20


class Pair(NamedTuple, Generic[T]):
    chosen: Row
    rejected: Row
    sides: tuple[T, T]


def pair_by_score(
    rows: Iterable[Row], out: Output, options: Paired, render: Callable[[Row], T]
) -> Iterator[Pair[T]]:
    """Largest gaps first."""
    for _, task in groupby(rows, lambda row: row.case.task_key):
        ranked = _extremes(_scored(task, out, options), options.max_pairs_per_task + _SPARE)
        pairs = _pairs(ranked, options, render)
        for pair in islice(pairs, options.max_pairs_per_task):
            if pair.chosen.is_new or pair.rejected.is_new:
                out.counts["pairs_with_equal_text"] += pair.sides[0] == pair.sides[1]
                yield pair
        if next(pairs, None):
            out.counts["tasks_with_more_pairs"] += 1


def _scored(rows: Iterable[Row], out: Output, options: Paired) -> Iterator[Scored]:
    for row in rows:
        if scores := [score for score in row.verdict.scores if score is not None]:
            yield math.fsum(scores) / (len(scores) if options.score == "mean" else 1), row
        elif row.is_new:
            out.ledger.leave(row.case, "no_step_labels")


def _extremes(scored: Iterable[Scored], keep: int) -> list[Scored]:
    """Best first. The largest gaps lie between the ends, so the middle need not stay in memory."""
    ranked: list[Scored] = []
    for item in scored:
        ranked.append(item)
        if len(ranked) >= 4 * keep:
            ranked.sort(key=lambda item: -item[0])
            del ranked[keep:-keep]
    return sorted(ranked, key=lambda item: -item[0])


def _pairs(ranked: list[Scored], options: Paired, render: Callable[[Row], T]) -> Iterator[Pair[T]]:
    rendered: dict[int, T] = {}
    size = 0

    def side(place: int) -> T:
        nonlocal size
        if place not in rendered:
            row = ranked[place][1]
            rendered[place], row.was_rendered = render(row), True
            size += row.case.size
        return rendered[place]

    def against_worse(high: int) -> Iterator[tuple[float, int, int]]:
        for low in range(len(ranked) - 1, high, -1):
            # Rounded, so that 0.7 - 0.2 reaches a gap of 0.5.
            gap = round(ranked[high][0] - ranked[low][0], 9)
            if gap <= 0 or gap < options.min_score_gap:
                return
            yield -gap, high, -low

    for _, high, low in heapq.merge(*map(against_worse, range(len(ranked)))):
        chosen, rejected = ranked[high][1], ranked[-low][1]
        if size > _RENDERED_BYTES:
            for place in rendered.keys() - {high, -low}:
                case = ranked[place][1].case
                case.forget()
                size -= case.size
                del rendered[place]
        if chosen.case is not rejected.case:
            yield Pair(chosen, rejected, (side(high), side(-low)))
