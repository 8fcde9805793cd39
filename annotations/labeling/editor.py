"""What `labeling/editor.html` hands to the browser, which builds the controls from it."""

import html
import json
from typing import Any

from django.utils.safestring import SafeString

from annotations.models import SchemeVersion
from annotations.schemes import Config
from annotations.schemes.matching import Roster
from annotations.schemes.trajectory_edit import MAX_EDIT_LENGTH, TrajectoryEdit
from traceformats.trace import Trace


def json_text(value: Any) -> SafeString:
    """JSON for a hidden element. Django's `json_script` would not do: htmx drops script tags."""
    return SafeString(html.escape(json.dumps(value), quote=False))


def editor_data(
    config: Config, trace: Trace, answer: Any = None, *, read_only: bool = False
) -> SafeString:
    """`answer` holds answers or stored shapes, by scheme name."""
    targets = {
        scheme.name: [vars(t) for t in scheme.targets(trace) if len(t.text) <= MAX_EDIT_LENGTH]
        for scheme in config.schemes
        if isinstance(scheme, TrajectoryEdit)
    }
    schemes = config.description
    return json_text(
        {"schemes": schemes, "targets": targets, "answer": answer, "read_only": read_only}
    )


def names_in(version: SchemeVersion) -> list[dict[str, Any]]:
    """Lists in which a renamed thing keeps its place, so that work kept in a browser follows it."""
    outline = version.history.latest
    kinds: dict[str, dict[int, Roster[Any]]] = {
        "labels": outline.labels,
        "categories": outline.categories,
        "options": outline.options,
    }
    return [
        {
            "name": scheme.name,
            "final_answer_key": getattr(scheme.entry.item, "final_answer_key", None),
            **{
                kind: [known.name for known in rosters.get(key, Roster()).known]
                for kind, rosters in kinds.items()
            },
        }
        for key, scheme in enumerate(outline.schemes.known)
    ]
