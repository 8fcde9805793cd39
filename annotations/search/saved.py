"""Saving a view of the trace table under a name."""

from typing import Any

from django.db import transaction

from annotations.models import Trace
from annotations.models.traces import SavedFilter
from annotations.search.narrowing import matching, without_layout
from annotations.search.sorting import sort_keys
from annotations.search.viewer import Viewer


def save_view(viewer: Viewer, name: str, settings: dict[str, Any]) -> SavedFilter:
    """`settings` are the parameters of the table. A view of that name is replaced."""
    sort_keys(viewer, settings.get("order", ""))
    with transaction.atomic():
        view, _ = SavedFilter.objects.update_or_create(
            project=viewer.project, name=name, defaults={"filters": settings}
        )
        # Once it is stored, so that a view which names itself is refused too.
        matching(viewer, Trace.objects.none(), without_layout(settings))
    return view
