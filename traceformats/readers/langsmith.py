"""LangSmith runs: flat, nested in `child_runs`, or as the SDK's `post` and `patch` lines."""

from collections.abc import Iterable, Iterator

from traceformats.dialects.attributes import kind_of
from traceformats.dialects.nesting import Span
from traceformats.dialects.recording import Recording
from traceformats.dialects.spans import ToolRun, moment
from traceformats.fields import keep
from traceformats.grouping import grouped
from traceformats.jsonstream import Record
from traceformats.limits import Limits
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text
from traceformats.trace import Call, Problem
from traceformats.values import Json, dig, listed, mapping, mappings, text


def _runs(record: Json) -> Iterator[Json]:
    if "runs" not in record:
        yield record
    for child in mappings(record.get("runs") or record.get("child_runs")):
        yield from _runs(child)


def _traces(records: Iterable[Record], limits: Limits) -> Iterator[Record | Problem]:
    def key(record: Json) -> str:
        return text(next(_runs(record), {}), "trace_id", "id")

    return grouped(((key(record.value), record) for record in records), limits)


def _add_model_call(recording: Recording, span: Span, run: Json) -> None:
    settings = mapping(dig(run, "extra", "invocation_params")) | mapping(run.get("inputs"))
    model = text(settings, "model", "model_name") or as_text(
        dig(run, "extra", "metadata", "ls_model_name")
    )
    request = settings.get("prompts") or run.get("inputs")
    call = recording.model_call(span, request, run.get("outputs"), text(run, "error"))
    call.model, call.tools = model, listed(settings.get("tools"))


def _tool_run(run: Json) -> ToolRun:
    inputs, error = mapping(run.get("inputs")), text(run, "error")
    call = Call(
        name=text(run, "name") or "unnamed",
        arguments=as_text(inputs["input"] if list(inputs) == ["input"] else inputs),
        id=as_text(dig(run, "extra", "tool_call_id")),
    )
    return ToolRun(moment(run.get("start_time")), call, error or run.get("outputs"), bool(error))


def _read(record: Json, source: RecordContext) -> Found:
    merged: dict[str, Json] = {}
    for number, run in enumerate(run for item in record["items"] for run in _runs(item)):
        known = merged.setdefault(text(run, "id") or str(number), {})
        known |= {key: value for key, value in run.items() if value}
    runs = merged.values()
    root = next((run for run in runs if "parent_run_id" not in run), {})
    recording = Recording(source)
    for key, run in merged.items():
        kind = text(run, "run_type")
        start, end = moment(run.get("start_time")), moment(run.get("end_time"))
        span = Span(key, text(run, "parent_run_id"), text(run, "name"), kind_of(kind), start, end)
        recording.add(span, kind)
        if span.kind == "model":
            _add_model_call(recording, span, run)
        elif span.kind == "tool":
            span.event = _tool_run(run)
    trace = recording.trace(root.get("inputs"), root.get("outputs"))
    trace.id = record["key"]
    trace.ground_truth = {"feedback": root["feedback_stats"]} if "feedback_stats" in root else None
    return keep(trace, {key: root[key] for key in ("name", "tags") if key in root}), None


FORMAT = Format("LangSmith", lambda record: "run_type" in next(_runs(record), {}), _read, _traces)
