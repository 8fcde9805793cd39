"""Reads a tool call by the argument names that coding agents share: commands, edits and files."""

import re
import shlex
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from annotations.display import code, tree
from annotations.display.blocks import Block, Kind
from traceformats.trace import Call

_PATHS = ("file_path", "path", "filename", "file_name", "target_file", "notebook_path", "file")
_OLD = ("old_str", "old_string", "old_text", "oldText", "search")
_NEW = ("new_str", "new_string", "new_text", "newText", "replace")
_FILE_TEXTS = ("file_text", "content", "contents", "new_str", "replacement_text")
_PATCHES = ("patch", "input", "diff")
_COMMANDS = ("command", "cmd", "keystrokes")
_SOURCE_KEYS = frozenset((*_OLD, *_NEW, *_FILE_TEXTS, *_PATCHES, *_COMMANDS, "code"))
_SHELL_TOOL = re.compile(r"bash|shell|terminal|exec|command|^run$|^sh$", re.IGNORECASE)
_FILE_NAME = re.compile(r"[\w./~-]*\.[A-Za-z]\w{0,7}")
_READERS = ("cat", "nl", "head", "tail", "sed", "open", "view")
_WRITERS = ("create", "str_replace", "insert", "touch", "rm", "tee", "sed -i")


@dataclass
class CallDisplay:
    blocks: list[Block] = field(default_factory=list)
    path: str = ""
    subject: str = ""
    files: dict[str, bool] = field(default_factory=dict)  # path → whether the call changes it
    result_kind: Kind = "text"
    result_language: str = ""
    is_malformed: bool = False


def _take(arguments: tree.Fields, names: tuple[str, ...]) -> str | None:
    """Removes the first text argument with one of these names, and returns it."""
    for name in names:
        for place, (key, value) in enumerate(arguments):
            if key == name and type(value) is str:
                del arguments[place]
                return value
    return None


def _get(arguments: Any, names: tuple[str, ...]) -> str | None:
    return _take(tree.Fields(arguments), names) if isinstance(arguments, tree.Fields) else None


def _is_edit(arguments: Any) -> bool:
    return _get(arguments, _OLD) is not None and _get(arguments, _NEW) is not None


def _add_patch(reading: CallDisplay, patch: str) -> None:
    reading.blocks.append(Block("diff", patch))
    reading.files |= dict.fromkeys(code.patched_files(patch), True)


def _files_named_in(command: str) -> dict[str, bool]:
    """By the common file commands of the first line. What a script touches cannot be known."""
    try:
        lexer = shlex.shlex(
            command[:500].lstrip().partition("\n")[0], posix=True, punctuation_chars=True
        )
        lexer.whitespace_split = True
        words = [word for word in lexer if word != "str_replace_editor"]
    except ValueError:
        return {}
    files: dict[str, bool] = {}
    program = ""
    for before, word in pairwise([";", *words]):
        if before in (";", "&&", "||", "|"):
            program = word
        elif program == "sed" and word.startswith("-i"):
            program = "sed -i"
        elif _FILE_NAME.fullmatch(word):
            writes = before in (">", ">>") or program in _WRITERS
            if writes or program in _READERS:
                files[word] = writes or files.get(word, False)
    return files


def _read_command(reading: CallDisplay, command: str) -> None:
    reading.blocks.append(Block("shell", command.strip("\n")))
    reading.result_kind = "terminal"
    reading.files |= _files_named_in(command)
    if len(reading.files) == 1:
        reading.result_language = code.language_of(next(iter(reading.files)))
    if "*** Begin Patch" in command:
        reading.files |= dict.fromkeys(code.patched_files(command), True)


def _read_file_arguments(reading: CallDisplay, arguments: tree.Fields) -> None:
    language = code.language_of(reading.path)
    edits = [arguments] if _is_edit(arguments) else []
    listed = dict(arguments).get("edits")
    if isinstance(listed, list) and listed and all(map(_is_edit, listed)):
        edits += listed
    for edit in edits:
        diff = code.diff_of(_take(edit, _OLD) or "", _take(edit, _NEW) or "")
        reading.blocks.append(Block("diff", diff, language=language))
    if edits and edits[-1] is not arguments and not any(listed or ()):
        arguments.remove(("edits", listed))
    # SWE-agent's editor names no file: it writes to the one that is open.
    names = _FILE_TEXTS if reading.path else ("replacement_text",)
    if (written := _take(arguments, names)) is not None:
        diff = code.diff_of("", written.removesuffix("\n"))
        reading.blocks.append(Block("diff", diff, language=language))
    if reading.blocks or "." in reading.path.rpartition("/")[2].strip("."):
        # An edit is answered in words, or with numbered lines; a read, with the file itself.
        reading.result_kind = "terminal" if reading.blocks else "code"
        reading.result_language = language
        if reading.path:
            reading.files[reading.path] = bool(reading.blocks)


def _read_arguments(reading: CallDisplay, name: str, arguments: tree.Fields) -> None:
    for key in _PATHS:
        if path := _get(arguments, (key,)):
            _take(arguments, (key,))
            # With its key, since a wrong argument name is something to mark an agent down for.
            reading.path, reading.subject = path, f"{key}: {path}"
            break
    _read_file_arguments(reading, arguments)
    if code.is_diff(_get(arguments, _PATCHES) or ""):
        _add_patch(reading, _take(arguments, _PATCHES) or "")
    if _SHELL_TOOL.search(name):
        words = dict(arguments).get("command")
        if type(words) is list and words and all(type(word) is str for word in words):
            arguments.remove(("command", words))
            _read_command(reading, shlex.join(words))
        elif (command := _take(arguments, _COMMANDS)) is not None:
            _read_command(reading, command)
    if "\n" in (_get(arguments, ("code",)) or "") or "python" in name.lower():
        if _get(arguments, ("code",)):
            source = _take(arguments, ("code",)) or ""
            reading.blocks.append(Block("code", source, language="python"))
        reading.result_kind = "terminal"


def read_call(call: Call) -> CallDisplay:
    reading = CallDisplay()
    written = call.arguments
    arguments = tree.parse(written, keep=_SOURCE_KEYS)
    if isinstance(arguments, tree.Fields):
        _read_arguments(reading, call.name, arguments)
    if arguments:
        reading.blocks.append(Block("tree", written, arguments))
    if arguments is not None or not written.strip():
        return reading
    if code.is_diff(written):
        _add_patch(reading, written)
    elif written.lstrip().startswith('{"') or not _SHELL_TOOL.search(call.name):
        reading.is_malformed = written.lstrip().startswith("{") and not tree.is_json(written)
        reading.blocks.append(Block("code", written))
    else:
        _read_command(reading, written)
    return reading
