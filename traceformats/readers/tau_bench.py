"""tau-bench results: OpenAI chat with a simulated user, whose brief the agent never saw."""

from traceformats.dialects.chat import read_messages
from traceformats.fields import describe, reward_labels
from traceformats.source import Format, Found, RecordContext
from traceformats.values import Json, listed, text


def _read(record: Json, source: RecordContext) -> Found:
    trace = read_messages(listed(record.get("traj")), source).trace()
    trace.ground_truth = {"info": record.get("info")}
    source.id_prefix = f"task-{text(record, 'task_id')}-trial-{text(record, 'trial')}"
    describe(trace, record, source.options, ("traj", "info"))
    return trace, reward_labels(record.get("reward"))


FORMAT = Format("tau-bench", lambda record: isinstance(record.get("traj"), list), _read)
