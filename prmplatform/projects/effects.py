"""What saving a configuration would do to a project's answers, with counts."""

from collections import Counter
from dataclasses import dataclass

import msgspec
from django.db.models import TextField
from django.db.models.functions import Cast
from django.utils.translation import gettext as _

from annotations.models import Annotation, Kind, SchemeVersion
from annotations.schemes import ConfigError
from annotations.schemes.changes import Change, Use, changes_between, uses_in

# The editor counts while someone types, so a large project's count stops here.
MOST_CHARACTERS_READ = 10_000_000


@dataclass(frozen=True)
class Effect:
    change: Change
    answers: int

    @property
    def is_risky(self) -> bool:
        return self.change.guessed or not self.change.carried

    @property
    def message(self) -> str:
        change = self.change
        things = {
            "scheme": _("The question “%(name)s”"),
            "label": _("The label “%(name)s” of “%(scheme)s”"),
            "option": _("The option “%(name)s” of “%(scheme)s”"),
            "category": _("The error category “%(name)s” of “%(scheme)s”"),
        }
        sentences = {
            "renamed": _("%(thing)s is renamed to “%(to)s”. Earlier answers get the new name."),
            "guessed": _(
                "%(thing)s seems to be renamed to “%(to)s”, so earlier answers get the new name. "
                "If that is wrong, add renamed_from to “%(to)s” in the YAML, with its earlier "
                'name, or with "" if it is new.'
            ),
            "rescored": _("%(thing)s gets a new score (%(to)s), in earlier answers too."),
            "restored": _("%(thing)s comes back as “%(to)s”, with its earlier answers."),
            "removed": _(
                "%(thing)s is removed. Earlier answers keep it, and still count in disputes, "
                "reports and exports."
            ),
            "mode": _(
                "%(thing)s changes its mode. Earlier answers keep the old mode, and a trace with "
                "votes in both modes becomes a dispute."
            ),
            "scale": _("%(thing)s gets %(to)s points. Earlier answers keep their numbers."),
            "displaced": _(
                "%(thing)s is no longer the first of its kind. Reports and training exports will "
                "use it for earlier answers, and the new first one for later answers."
            ),
        }
        thing = things[change.subject] % vars(change)
        sentence = sentences["guessed" if change.guessed else change.action]
        return sentence % {"thing": thing, "name": change.name, "to": change.to}


@dataclass(frozen=True)
class Effects:
    items: list[Effect]
    counted_all: bool = True

    @property
    def needs_confirmation(self) -> bool:
        """Whether some answers cannot be carried along, or only by a guess."""
        return any(item.is_risky for item in self.items)


def changes_from(version: SchemeVersion, text: str) -> list[Change]:
    """Raises `ConfigError` if the text is wrong, or cannot follow this version."""
    history = version.history
    outline = history.next_outline(text)
    if text != version.text and (unknown := outline.unknown_names(history.latest)):
        message = _(
            "This project has had nothing of this kind named “%(name)s”. Check the spelling."
        )
        raise ConfigError({"renamed_from": message % {"name": unknown[0]}})
    return list(changes_between(history.latest, outline))


def effects_of(version: SchemeVersion, text: str) -> Effects:
    """Of replacing `version`, without the changes that touch no answer. Raises `ConfigError`."""
    if not (changes := changes_from(version, text)):
        return Effects([])
    counts, counted_all = _count_uses(version)
    touching = (change for change in changes if counts[change.use] or not counted_all)
    return Effects([Effect(change, counts[change.use]) for change in touching], counted_all)


def _count_uses(version: SchemeVersion) -> tuple[Counter[Use], bool]:
    """How many answers use each thing, and whether all answers were counted."""
    answers = (
        Annotation.objects.filter(source__project_id=version.project_id)
        .exclude(kind=Kind.CONSENSUS)
        .values_list("current__version_id", Cast("current__content", TextField()))
    )
    history, read = version.history, 0
    counts: Counter[Use] = Counter()
    for made_under, content in answers.iterator(200):
        if (read := read + len(content)) > MOST_CHARACTERS_READ:
            return counts, False
        counts.update(uses_in(history.carrier(made_under).answer(msgspec.json.decode(content))))
    return counts, True
