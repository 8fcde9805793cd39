"""Where a web agent acted: the screenshot, the element and the pointer of a plain step."""

from typing import Any

from traceformats.source import RecordContext
from traceformats.steptext import as_text
from traceformats.trace import WebAction
from traceformats.values import Json, first, listed, mapping, number, text

_SIGNS = ("screenshot_url", "screenshot", "element", "coordinates", "viewport")
WEB_KEYS = frozenset((*_SIGNS, "action_type", "url"))


def _numbers(value: Any, *names: str) -> list[float] | None:
    """From an object with these names, or from a list as long as they are."""
    values = [value.get(name) for name in names] if isinstance(value, dict) else listed(value)
    found = [n for n in map(number, values) if n is not None]
    return found if len(found) == len(values) == len(names) else None


def _pair(value: Any, *names: str) -> tuple[float, float] | None:
    found = _numbers(value, *names)
    return (found[0], found[1]) if found else None


def _box(value: Any) -> tuple[float, float, float, float] | None:
    corners = _numbers(value, "left", "top", "right", "bottom")
    if corners and corners[2] >= corners[0] and corners[3] >= corners[1]:
        return corners[0], corners[1], corners[2], corners[3]
    if sized := _numbers(value, "x", "y", "width", "height"):
        return sized[0], sized[1], sized[0] + sized[2], sized[1] + sized[3]
    return None


def _described(element: Any) -> str:
    if not isinstance(element, dict):
        return as_text(element)
    return " ".join(
        f"<{as_text(value)}>" if key == "tag" else as_text(value)
        for key, value in element.items()
        if key != "bbox" and value not in (None, "")
    )


def read_web_action(step: Json, source: RecordContext) -> WebAction | None:
    if not any(map(step.get, _SIGNS)):
        return None
    element = step.get("element")
    address = text(step, "screenshot_url", "screenshot")
    return WebAction(
        screenshot=source.image(address) if address else None,
        action_type=text(step, "action_type"),
        element=_described(element),
        bbox=_box(first(mapping(element), "bbox") or step.get("bbox")),
        point=_pair(step.get("coordinates"), "x", "y"),
        viewport=_pair(step.get("viewport"), "width", "height"),
        url=text(step, "url"),
    )
