"""Terminal output. Its colours become the theme's own, so that they are legible light and dark."""

import re

from annotations.display.text import chunks, escape, join_chunks, render_text

_SEQUENCE = re.compile(
    r"\x1b(?:\[(?P<style>[0-9;:]{0,64})m"  # colours and weight
    r"|\[[0-?]{0,64}[@-~]|\][^\x07\x1b]{0,512}(?:\x07|\x1b\\)|\(B)"  # cursor, title, character set
)
_HUES = ("grey", "red", "green", "yellow", "blue", "magenta", "cyan", "")


def strip_sequences(text: str) -> str:
    return _SEQUENCE.sub("", text) if "\x1b" in text else text


def _nearest_hue(red: int, green: int, blue: int) -> str:
    middle = (max(red, green, blue) + min(red, green, blue)) / 2
    return _HUES[(red > middle) + 2 * (green > middle) + 4 * (blue > middle)]


def _extended_hue(codes: list[int]) -> str:
    """Takes a 256-colour or RGB value off the front of `codes`."""
    size = 4 if codes[:1] == [2] else 2
    value, codes[:] = codes[1:size], codes[size:]
    if len(value) == 3:
        return _nearest_hue(*value)
    if not value or value[0] > 231:
        return ""
    if value[0] < 16:
        return _HUES[value[0] % 8]
    cube = value[0] - 16
    return _nearest_hue(cube // 36, cube // 6 % 6, cube % 6)


def _apply(style: dict[str, str], sequence: str) -> None:
    codes = [int(code or 0) for code in re.split("[;:]", sequence)]
    while codes:
        code = codes.pop(0)
        if code == 0:
            style.clear()
        elif code in (1, 22):
            style["ansi"] = "bold" if code == 1 else ""
        elif 30 <= code <= 39 or 90 <= code <= 97:
            style["fg"] = _extended_hue(codes) if code == 38 else _HUES[min(code % 10, 7)]
        elif 40 <= code <= 49 or 100 <= code <= 107:
            style["bg"] = _extended_hue(codes) if code == 48 else _HUES[min(code % 10, 7)]


def _styled(text: str, style: dict[str, str]) -> str:
    classes = " ".join(f"{part}-{value}" for part, value in style.items() if value)
    return f'<span class="{classes}">{escape(text)}</span>' if text and classes else escape(text)


def render_terminal(text: str) -> str:
    if "\x1b" not in text:
        return render_text(text)
    style: dict[str, str] = {}
    pieces = []
    for chunk in chunks(text):
        runs, position = [], 0
        for match in _SEQUENCE.finditer(chunk):
            runs.append(_styled(chunk[position : match.start()], style))
            position = match.end()
            if match["style"] is not None:
                _apply(style, match["style"])
        pieces.append("".join(runs) + _styled(chunk[position:], style))
    return join_chunks(pieces)
