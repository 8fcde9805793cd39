"""Which traces and tasks a finished export holds, and on which side."""

from array import array
from typing import Any

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from exports.models import Contents, Export
from exports.writing.ledger import HELD
from tenants.errors import Conflict

RECORD = np.dtype([(name, "<i8") for name in HELD])
_RECORDS_PER_ROW = 20_000


def store_contents(export: Export, held: "array[int]") -> None:
    """An export without rows gets an empty part, which tells it from one that has no record."""
    Contents.objects.filter(export=export).delete()
    numbers, step = np.asarray(held, "<i8"), _RECORDS_PER_ROW * len(HELD)
    for start in range(0, max(len(numbers), 1), step):
        Contents.objects.create(export=export, data=numbers[start : start + step].tobytes())


def contents_of(export: Export) -> NDArray[Any]:
    """A `RECORD` for each annotation in the files. Raises `Conflict`."""
    if not export.built_at:
        raise Conflict(_("Export %(id)s has not finished.") % {"id": export.pk})
    parts = list(export.contents.order_by("pk").values_list("data", flat=True))
    if not parts:
        raise Conflict(
            _("Export %(id)s was made before exports listed their tasks. Start a new export.")
            % {"id": export.pk}
        )
    return np.frombuffer(b"".join(parts), RECORD)
