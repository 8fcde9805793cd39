"""The columns that are copied out of a trace's content, to filter and sort by."""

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
_SINGLE = (str, int, float)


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
    facets: dict[str, str] = {}
    for key, value in metadata.items():
        if not isinstance(value, _SINGLE):
            continue
        text = as_text(value)
        if len(key) <= MAX_FACET_LENGTH and len(text) <= MAX_FACET_LENGTH:
            facets[printable(key)] = printable(text)
            if len(facets) == MAX_FACETS:
                break
    return facets


def _more_facets(trace: Trace, facets: dict[str, str]) -> dict[str, list[str]]:
    values = _values([field for field in trace.metadata.items() if field[0] not in facets])
    # Readers move fields such as `score` and `success` from the metadata to the ground truth.
    if isinstance(trace.ground_truth, dict):
        taken = facets.keys() | {path for path, _ in values}
        values += [
            (path, text)
            for path, text in _values(list(trace.ground_truth.items()))
            if path not in taken and len(text) <= MAX_FACET_LENGTH
            if not VERDICT_KEYS.isdisjoint(path.split("."))
        ][:MAX_VERDICTS]
    found: dict[str, list[str]] = {}
    for path, text in values:
        found.setdefault(printable(path), []).append(printable(text))
    return found


def _values(level: list[tuple[str, Any]]) -> list[tuple[str, str]]:
    """Short values by their dotted path, shallowest first. A list's items share its path."""
    found: list[tuple[str, str]] = []
    while level:
        deeper: list[tuple[str, Any]] = []
        for path, value in level:
            if (kind := type(value)) is dict:
                deeper += [(f"{path}.{key}", inner) for key, inner in value.items()]
            elif kind is list:
                deeper += [(path, inner) for inner in value[:MAX_VALUES]]
            elif value is not None:
                text = value if kind is str else as_text(value)
                if len(path) <= MAX_VALUE_LENGTH and len(text) <= MAX_VALUE_LENGTH:
                    found.append((path, text))
                    if len(found) == MAX_VALUES:
                        return found
        level = deeper
    return found
