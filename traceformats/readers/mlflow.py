"""MLflow's traces, of versions 2 and 3: `info`, and OpenTelemetry spans in `data`."""

from traceformats.fields import keep
from traceformats.readers.otel import read_spans_of_one_trace
from traceformats.source import Format, Found, RecordContext
from traceformats.values import Json, dig, mapping, mappings, text, unpacked


def _trace(record: Json) -> Json:
    """A table has each in its column `trace`, and a Databricks endpoint adds it to its answer."""
    holder = mapping(record.get("databricks_output")) or record
    return record if "info" in record else mapping(unpacked(holder.get("trace")))


def _read(record: Json, source: RecordContext) -> Found:
    info = mapping(_trace(record).get("info"))
    trace = read_spans_of_one_trace(mappings(dig(_trace(record), "data", "spans")), source)
    trace.id = text(info, "trace_id", "request_id")
    tags = {k: v for k, v in mapping(info.get("tags")).items() if not k.startswith("mlflow.")}
    about = {"tags": tags, "scores": info.get("assessments")}
    return keep(trace, {key: value for key, value in about.items() if value}), None


def _matches(record: Json) -> bool:
    return "info" in (trace := _trace(record)) and "spans" in mapping(trace.get("data"))


FORMAT = Format("MLflow", _matches, _read)
