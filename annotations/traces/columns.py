"""The columns that are copied out of a trace's content, to filter and sort by."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from tenants.fields import printable
from traceformats.steptext import as_text
from traceformats.trace import Trace
from traceformats.updates import reward_of
from traceformats.values import VERDICT_KEYS

MAX_FACETS, MAX_FACET_LENGTH = 30, 100
MAX_VALUES, MAX_VALUE_LENGTH = 1000, 500
MAX_VERDICTS = 30
COLUMNS = ("reward", "tools", "failed_calls", "facets", "more_facets")


def columns_of(trace: Trace) -> dict[str, Any]:
    tools, failed = set(), 0
    for step in trace.steps:
        for call in step.calls:
            tools.add(call.name)
            failed += bool(call.result and call.result.is_error)
        for result in step.observations:
            failed += result.is_error
    facets = _facets(trace.metadata)
    return {
        "reward": reward_of(trace),
        "tools": sorted(printable(name[:MAX_FACET_LENGTH]) for name in tools),
        "failed_calls": failed,
        "facets": facets,
        "more_facets": _more_facets(trace, facets),
    }


def _facets(metadata: dict[str, Any]) -> dict[str, str]:
    scalars = ((k, as_text(v)) for k, v in metadata.items() if isinstance(v, str | int | float))
    short = [(k, v) for k, v in scalars if max(len(k), len(v)) <= MAX_FACET_LENGTH]
    return {printable(key): printable(value) for key, value in short[:MAX_FACETS]}


def _more_facets(trace: Trace, facets: dict[str, str]) -> dict[str, list[str]]:
    rest = {key: value for key, value in trace.metadata.items() if key not in facets}
    values = list(islice(_values(rest), MAX_VALUES))
    # Readers move fields such as `score` and `success` from the metadata to the ground truth.
    if isinstance(trace.ground_truth, dict):
        taken = facets.keys() | {path for path, _ in values}
        verdicts = (
            (path, value)
            for path, value in islice(_values(trace.ground_truth), MAX_VALUES)
            if path not in taken and len(value) <= MAX_FACET_LENGTH
            if not VERDICT_KEYS.isdisjoint(path.split("."))
        )
        values += islice(verdicts, MAX_VERDICTS)
    found: dict[str, list[str]] = {}
    for path, value in values:
        found.setdefault(printable(path), []).append(printable(value))
    return found


def _values(fields: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Short values by their dotted path, shallowest first. A list's items share its path."""
    level = list(fields.items())
    while level:
        deeper: list[tuple[str, Any]] = []
        for path, value in level:
            if isinstance(value, dict):
                deeper += [(f"{path}.{key}", inner) for key, inner in value.items()]
            elif isinstance(value, list):
                deeper += [(path, inner) for inner in value[:MAX_VALUES]]
            elif value is not None:
                text = as_text(value)
                if len(path) <= MAX_VALUE_LENGTH and len(text) <= MAX_VALUE_LENGTH:
                    yield path, text
        level = deeper
