"""Finding the fields of a body that its serializer would ignore."""

from collections.abc import Iterator, Mapping
from typing import Any

from rest_framework.serializers import ListSerializer, Serializer


def unknown_fields(serializer: Any, data: Any, path: str = "") -> Iterator[str]:
    """Their dotted names, at every depth."""
    if isinstance(serializer, ListSerializer) and isinstance(data, list):
        for index, item in enumerate(data):
            yield from unknown_fields(serializer.child, item, f"{path}{index}.")
    elif isinstance(serializer, Serializer) and isinstance(data, Mapping):
        for name in data:
            if name not in serializer.fields:
                yield f"{path}{name}"
            elif not serializer.fields[name].read_only:
                yield from unknown_fields(serializer.fields[name], data[name], f"{path}{name}.")
