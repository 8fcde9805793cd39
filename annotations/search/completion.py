"""What could follow in a search line that is being typed."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from annotations.search.keys import keys_for
from annotations.search.line import quote
from annotations.search.narrowing import VIEW, saved_views
from annotations.search.viewer import Viewer
from annotations.visibility import traces_of

SAMPLE, MOST = 200, 30
_COLUMNS = {"model": "agent_model", "task": "task_id", "tool": "tools", "id": "external_id"}
_FILTER = re.compile(r'([a-z_]+)(?:\.("[^"]*"|[^:"]*))?:(?:(?:"[^"]*"|[^,"]*),)*')


class Suggestion(NamedTuple):
    text: str  # replaces what was typed from `start` on
    start: int
    help: str = ""


def suggestions(viewer: Viewer, typed: str) -> list[Suggestion]:
    terms = [*re.finditer(r'(?:"[^"]*"?|[^\s"])+', typed)]
    start = terms[-1].start() if terms and terms[-1].end() == len(typed) else len(typed)
    start += typed.startswith("-", start)
    if named := _FILTER.match(typed, start):
        start = named.end()
        values = _values(viewer, named[1], (named[2] or "").strip('"'))
        options = ((quote(value) + " ", "") for value in dict.fromkeys(values) if value)
    else:
        options = _keys(viewer, typed[start:])
    begun = typed[start:].replace('"', "").casefold()
    fitting = (
        Suggestion(text, start, help)
        for text, help in options
        if text.replace('"', "").casefold().startswith(begun)
    )
    return list(islice(fitting, MOST))


def _keys(viewer: Viewer, begun: str) -> Any:
    keys, (name, dot, _rest) = keys_for(viewer), begun.partition(".")
    if dot and name in keys and (of := keys[name].of):
        names = metadata_paths(viewer) if name == "meta" else of(viewer)
        return [(f"{name}.{quote(one)}:", "") for one in dict.fromkeys(names)]
    found = [(name + ("." if name == "meta" else ":"), str(key.help)) for name, key in keys.items()]
    return found + [(f"{VIEW}:", _("A saved view"))] * bool(saved_views(viewer))


def _values(viewer: Viewer, name: str, of: str) -> Iterable[str]:
    keys = keys_for(viewer)
    if name == VIEW:
        return saved_views(viewer)
    if name not in keys:
        return ()
    if name == "meta":
        cells = [(few | more).get(of) for few, more in _sample(viewer, "facets", "more_facets")]
    elif name in _COLUMNS:
        cells = [cell for (cell,) in _sample(viewer, _COLUMNS[name])]
    else:
        return keys[name].values(viewer)
    return sorted({v for cell in cells if cell for v in (cell if type(cell) is list else [cell])})


def metadata_paths(viewer: Viewer) -> list[str]:
    """Not for labelers."""
    rows = _sample(viewer, "facets", "more_facets")
    return sorted({path for few, more in rows for path in (*few, *more)})


def _sample(viewer: Viewer, *columns: str) -> Iterator[tuple[Any, ...]]:
    """From the oldest and the newest traces that this person may see."""
    rows = traces_of(viewer.member, viewer.project).values_list(*columns)
    for end in ("pk", "-pk"):
        yield from rows.order_by(end)[:SAMPLE]
