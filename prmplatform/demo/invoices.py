"""Generated runs of a billing agent: triage needs more traces than can be written by hand."""

import random
from collections.abc import Sequence
from typing import Any

TASKS = 40
PRICES = {"lamp": 35, "stool": 48, "kettle": 27, "rug": 120, "mirror": 64, "clock": 19}
# How often each agent gets everything right, searches in vain, or makes each of the two mistakes.
Habits = Sequence[Sequence[int]]
HABITS = ((6, 2, 1, 1), (4, 2, 2, 2), (2, 2, 3, 3))
# Whichever tasks a sample draws, it shows that the last agent is the worst.
FAR_APART = ((16, 4, 1, 1), (6, 2, 1, 1), (1, 1, 6, 2))


def invoices(habits: Habits = HABITS) -> dict[str, Any]:
    """The same shape as the files in `traces/`."""
    chance = random.Random(0)
    return {
        "system": "You are a billing agent. Look prices up, and use the calculator.",
        "tools": {
            "price": {"description": "The price of one item.", "item": "string"},
            "search": {"description": "Search the shop's offers.", "query": "string"},
            "calculate": {"description": "Work out an expression.", "expression": "string"},
        },
        "tasks": [_task(number, habits, chance) for number in range(1, TASKS + 1)],
    }


def _task(number: int, habits: Habits, chance: random.Random) -> dict[str, Any]:
    item, price = chance.choice(list(PRICES.items()))
    count, shipping = chance.randint(2, 9), chance.choice((5, 8, 12))
    total, short = count * price + shipping, count * price
    wrong = {"score": -1}
    steps = {
        "look": {"call": {"price": {"item": item}}, "result": {"item": item, "price": price}},
        "search": {"call": {"search": {"query": f"{item} discount"}}, "result": "No offers."}
        | {"score": 0, "why": "A fair check, but it finds nothing."},
        "sum": _sum(f"{count} * {price} + {shipping}", total),
        "short_sum": _sum(f"{count} * {price}", short) | wrong | {"why": "Shipping is left out."},
        "done": {"say": f"The invoice comes to **{total}**."},
        "short_done": {"say": f"The invoice comes to **{short}**."} | wrong,
        "misread": {"say": f"The invoice comes to **{total + 10}**."}
        | wrong
        | {"why": f"The calculator gave {total}."},
    }
    ways = (
        ["look", "sum", "done"],
        ["look", "search", "sum", "done"],
        ["look", "short_sum", "short_done"],
        ["look", "sum", "misread"],
    )
    return {
        "id": f"invoice-{number}",
        "task": f"Invoice {number}: what do {count} {item}s cost, with {shipping} for shipping?",
        "steps": steps,
        "runs": [chance.choices(ways, own)[0] for own in habits],
    }


def _sum(expression: str, value: int) -> dict[str, Any]:
    return {"call": {"calculate": {"expression": expression}}, "result": value}
