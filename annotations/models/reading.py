"""A stored revision under another version of the configuration. Get one from `rules.read`."""

from functools import cached_property
from typing import TYPE_CHECKING

from annotations.schemes import Config, StoredAnswer
from annotations.schemes.history import Carrier, Ratings

if TYPE_CHECKING:
    from annotations.models.labels import Revision


class Reading:
    """It has the fields of a `Revision` that hold the answer, with renames and new scores applied.

    Only `content` loads the revision's content, so that can be deferred.
    """

    def __init__(self, revision: "Revision", carrier: Carrier) -> None:
        self.revision, self._carrier = revision, carrier

    @property
    def config(self) -> Config:
        """What the names in this reading refer to, removed schemes and labels included."""
        return self._carrier.target.config

    @cached_property
    def content(self) -> StoredAnswer:
        return self._carrier.answer(self.revision.content)

    @cached_property
    def _ratings(self) -> Ratings:
        revision = self.revision
        return self._carrier.ratings(revision.labels, revision.scores, revision.polarities)

    @property
    def labels(self) -> list[str | None]:
        return self._ratings[0]

    @property
    def scores(self) -> list[float | None]:
        return self._ratings[1]

    @property
    def polarities(self) -> list[int | None]:
        return self._ratings[2]

    @property
    def first_error(self) -> int | None:
        return self.polarities.index(-1) if -1 in self.polarities else None

    @property
    def outcome(self) -> str:
        return self.revision.outcome

    @property
    def has_edits(self) -> bool:
        return self.revision.has_edits
