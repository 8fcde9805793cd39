"""What to tell someone whose file no reader knows."""

import json
from collections.abc import Iterable

from traceformats.mapping.options import Names
from traceformats.mapping.outline import outline, paths_text
from traceformats.values import Json

_SPREADSHEET_EXPORT = {"trace_id", "source", "origin", "step_index", "polarity", "step"}
_GEMINI_PROMPT_LOG = {"sessionId", "messageId", "type", "message", "timestamp"}


def advice(
    cause: str, records: list[Json], missing: Iterable[tuple[str, str]], working: Names | None
) -> str:
    """`working` is a mapping that was tried; it is empty if none works, and None if not tried."""
    parts = [cause, *(f'It has no field "{path}" ({option}).' for option, path in missing)]
    parts.append(f"Its records have the fields: {paths_text(outline(records[:20]))}.")
    if working == {}:
        parts.append("No list of steps was found among them.")
    return " ".join(parts) + how_to_read(working or {})


def how_to_read(working: Names) -> str:
    options = json.dumps(working, ensure_ascii=False)
    return f" It can be read with this mapping, given as options: {options}" if working else ""


def wrong_file_advice(name: str, record: Json) -> str:
    """For a known file that is not the one with the traces."""
    if "ts" in record and record.get("type") in ("say", "ask") and record["type"] in record:
        return (
            f"{name} is what Cline showed on its screen. The trace is in the file"
            " api_conversation_history.json of the same folder."
        )
    if record.keys() == _GEMINI_PROMPT_LOG:
        return (
            f"{name} has only what the user typed into Gemini CLI. The traces are the session"
            ' files in the folder "chats" beside it.'
        )
    if not record.keys() >= _SPREADSHEET_EXPORT:
        return ""
    return (
        f"{name} is a Spreadsheet export. It has only the labeled steps, without their task or"
        " results. To move traces with their labels, import an Annotations export."
    )
