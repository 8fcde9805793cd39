"""OpenPipe ART: the rows of its Parquet files, or groups of trajectories as JSON Lines."""

from collections.abc import Iterable, Iterator

from traceformats.dialects.chat import read_messages
from traceformats.dialects.spans import ModelCall, messages_in, moment, read_spans
from traceformats.fields import describe
from traceformats.grouping import parts_of
from traceformats.jsonstream import Record
from traceformats.limits import Limits
from traceformats.rewards import rewarded
from traceformats.source import Format, Found, RecordContext
from traceformats.trace import Problem, Trace
from traceformats.values import Json, listed, mapping, mappings, text, unpacked, without

_CONVERSATION = ("messages_and_choices", "messages", "exchanges", "additional_histories")
_JSON_COLUMNS = ("metrics", "metadata", "tools", "group_metadata", "group_metrics")


def _matches(record: Json) -> bool:
    if "group_index" in record and "reward" in record:
        return "trajectory_json" in record or {"messages", "metrics", "logs"} <= record.keys()
    return any(
        "messages_and_choices" in trajectory
        or "chat_completions" in mapping(trajectory.get("exchanges"))
        for trajectory in [record, *mappings(record.get("trajectories"))]
    )


def _from_row(row: Json) -> Json:
    """`trajectory_json` is complete; the other columns repeat parts of it."""
    fields = {key: unpacked(row[key]) if key in _JSON_COLUMNS else row[key] for key in row}
    if whole := mapping(unpacked(row.get("trajectory_json"))):
        fields = without(fields, ("messages", "trajectory_json")) | whole
    unused = ("group_json", "format_version")
    return {k: v for k, v in fields.items() if v not in (None, [], {}) and k not in unused}


def _histories(records: Iterable[Record], limits: Limits) -> Iterator[Record | Problem]:
    """A trajectory can hold further conversations, which share its reward."""
    for record in records:
        group, found = record.value, []
        for row in mappings(group["trajectories"]) if "trajectories" in group else [group]:
            trajectory = _from_row(row)
            others = mappings(trajectory.pop("additional_histories", None))
            shared = without(trajectory, _CONVERSATION)
            if len(shared) < len(trajectory) or not others:
                found.append(trajectory)
            found += [shared | other | {"history": n} for n, other in enumerate(others, 1)]
        if found:
            yield from parts_of(record, [*found])
        else:
            yield Problem(line=record.line, message="The group has no trajectories.")


def _read_exchanges(exchanges: list[Json], source: RecordContext) -> Trace:
    calls = []
    for exchange in exchanges:
        request, response = mapping(exchange.get("request")), exchange.get("response")
        given = messages_in(request.get("prompt") or request, "user")
        call = ModelCall(
            moment(exchange.get("start_time")), given, messages_in(response, "assistant")
        )
        call.model, call.tools = text(request, "model"), listed(request.get("tools"))
        calls.append(call)
    return read_spans(calls, [], source)


def _read(record: Json, source: RecordContext) -> Found:
    kinds = mapping(record.get("exchanges")).values()
    if exchanges := [exchange for kind in kinds for exchange in mappings(kind)]:
        trace = _read_exchanges(exchanges, source)
    else:
        items = listed(record.get("messages_and_choices") or record.get("messages"))
        messages = [mapping(item).get("message", item) for item in items]
        trace = read_messages(messages, source).trace()
    trace.task_id = text(mapping(record.get("metadata")), "scenario_id", "task_id")
    describe(trace, record, source.options, (*_CONVERSATION, "reward"))
    return rewarded(trace, record.get("reward"))


FORMAT = Format("ART trajectories", _matches, _read, _histories)
