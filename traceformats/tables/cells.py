"""What the text of a table's cell stands for."""

import ast
import json
import re
import warnings
from typing import Any

from traceformats.values import unpacked

# These columns hold what someone wrote. It stays as written, even where it is JSON or a number.
TEXT_COLUMNS = frozenset({
    "action", "args", "arguments", "final_answer", "instruction", "message", "observation",
    "problem", "question", "reasoning", "result", "task", "task_description", "text", "thought",
    "tool_input", "tool_output", "tool_result", "content",
})  # fmt: skip

_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]{1,17})?")
_WORDS = {"true": True, "false": False}
_PYTHON_START = re.compile(r"\[?\s*\{\s*'|\[\s*(?:['\"]|True\b|False\b)")
_PYTHON_PIECE = re.compile(
    r"""(?P<value>'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|[\]}]|[\w.+-]++)"""
    r"""(?P<gap>\s++(?=['"{\w-]))?""",
    re.DOTALL,
)
_LONGEST_PYTHON = 2_000_000  # Python's parser takes about a hundred times the text's size


def from_text(column: str, cell: str) -> Any:
    """A CSV cell. It becomes a number only if that number is written the same way again."""
    if not cell or cell.isspace():
        return None
    if column not in TEXT_COLUMNS:
        if found := _NUMBER.fullmatch(cell):
            number = float(cell) if found[1] else int(cell)
            return number if str(number) == cell else cell
        if cell in _WORDS:
            return _WORDS[cell]
    return structured(column, cell)


def structured(column: str, cell: str) -> Any:
    """The list or object in a cell, as JSON or as pandas prints it; any other text as it is."""
    if not cell.lstrip().startswith(("[", "{")) or (column in TEXT_COLUMNS and column != "content"):
        return cell
    value = unpacked(cell)
    if value is cell:
        value = _python_value(cell)
    return cell if column == "content" and not _is_blocks(value) else value


def _is_blocks(value: Any) -> bool:
    blocks = value if isinstance(value, list) else []
    return bool(blocks) and all(isinstance(block, dict) and "type" in block for block in blocks)


def _python_value(cell: str) -> Any:
    source = cell.strip()
    if len(source) > _LONGEST_PYTHON or not _PYTHON_START.match(source):
        return cell
    # NumPy prints no commas, and Python would join such texts into one.
    source = _PYTHON_PIECE.sub(lambda piece: piece["value"] + ("," if piece["gap"] else ""), source)
    try:
        with warnings.catch_warnings(action="ignore"):
            written = json.dumps(ast.literal_eval(source))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return cell
    value = unpacked(written)
    return cell if value is written else value
