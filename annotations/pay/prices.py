"""Which rate holds for whom, and what work comes to."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from annotations.models import PayDay, Rate


class Price(NamedTuple):
    """Its three parts add up. Without a rate, `hourly` is None."""

    hourly: Decimal | None = None
    currency: str = ""
    per_trace: Decimal = Decimal(0)
    per_step: Decimal = Decimal(0)

    @classmethod
    def of(cls, rate: Rate | PayDay | None) -> "Price":
        return cls(rate.hourly, rate.currency, rate.per_trace, rate.per_step) if rate else cls()

    def exactly(self, seconds: float, traces: int, steps: int) -> Decimal:
        timed = (self.hourly or Decimal(0)) * round(seconds) / 3600
        return timed + self.per_trace * traces + self.per_step * steps


def cents(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


class RateBook:
    def __init__(self, project_pks: Iterable[int]) -> None:
        self._rates: dict[tuple[int, int | None], list[Rate]] = defaultdict(list)
        for rate in Rate.objects.filter(project__in=set(project_pks)).order_by("-since"):
            self._rates[rate.project_id, rate.member_id].append(rate)

    def on(self, day: date, project_pk: int, member_pk: int | None) -> Rate | None:
        own_first = (*self._rates[project_pk, member_pk], *self._rates[project_pk, None])
        return next((rate for rate in own_first if rate.since <= day), None)
