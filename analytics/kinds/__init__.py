"""The kinds of report. Each has a `TITLE`, a `SUMMARY`, its `OPTIONS`, `build` and `tables`."""

from types import ModuleType

from analytics.kinds import (
    agreement,
    best_of_n,
    compare,
    delivery,
    errors,
    judges,
    labelers,
    reward_model,
)

KINDS: dict[str, ModuleType] = {
    "agreement": agreement,
    "labelers": labelers,
    "errors": errors,
    "compare": compare,
    "judges": judges,
    "best_of_n": best_of_n,
    "reward_model": reward_model,
    "delivery": delivery,
}
