"""What a service raises when it will not do something. Pages and REST both explain these.

A missing or hidden object is Django's `Http404`; a forbidden act is its `PermissionDenied`.
"""

from collections.abc import Callable, Mapping
from typing import Any


class Refused(Exception):
    status = 400
    # What must outlast the request's rollback, as the pay for the time that was reported with it.
    afterwards: Callable[[], object] | None = None

    def __init__(self, detail: str, errors: Mapping[str, str] | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.errors = dict(errors or {})

    @property
    def text(self) -> str:
        """For a page, whose reader does not know the fields by their names in the API."""
        return " ".join(dict.fromkeys(map(str, self.errors.values()))) or self.detail


class Invalid(Refused):
    """Wrong input, with a message for each field."""

    def __init__(self, errors: Mapping[str, str]) -> None:
        super().__init__(" ".join(f"{field}: {text}" for field, text in errors.items()), errors)


class Conflict(Refused):
    """The input is fine, but the state of things does not allow it now."""

    status = 409


class Stale(Conflict):
    """Someone else changed it after the writer last looked. `current` is how it stands now."""

    def __init__(self, detail: str, current: Mapping[str, Any]) -> None:
        super().__init__(detail)
        self.current = dict(current)


class TooLarge(Refused):
    status = 413
