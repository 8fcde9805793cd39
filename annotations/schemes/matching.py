"""Which entries of a changed list are the old ones: schemes, labels, options or categories.

Nobody writes ids into a configuration, so identity is worked out from the texts alone. Stored
answers are read through the result: a change to these rules changes what old answers mean.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic, TypeVar

from rapidfuzz import fuzz

T = TypeVar("T")

_SIMILAR_WORDING = 70  # of 100


@dataclass(frozen=True)
class Entry(Generic[T]):
    """An item as one version lists it."""

    item: T
    name: str
    # None: not said. "": the item is new, and takes over no other name's answers.
    renamed_from: str | None = None
    kind: str = ""  # items of different kinds are never the same
    wording: str = ""  # what labelers read
    # What an answer means, whatever the names are: a label's score, a question's options.
    meaning: Hashable = None
    # Two items that share none of these are not taken for each other by their place alone.
    traits: frozenset[Hashable] = frozenset({None})
    # Whether the wording is a question, which with other words would be another question.
    asks: bool = False
    # Whether a project has one of this kind as a rule, so that any other is its successor.
    usually_alone: bool = False


@dataclass(frozen=True)
class Known(Generic[T]):
    """An item that the project has, or once had."""

    entry: Entry[T]
    # The entry's name, unless it was removed and another item has taken that name.
    name: str
    place: int | None  # None once it is removed
    former_names: tuple[str, ...] = ()
    guessed: bool = False  # this version renamed it, to judge by its place alone


@dataclass(frozen=True)
class Roster(Generic[T]):
    """Every item up to one version. An item's index in `known` is its identity, for good."""

    known: list[Known[T]] = field(default_factory=list)
    # The `renamed_from` values of this version that name nothing.
    unknown_names: list[str] = field(default_factory=list)

    @cached_property
    def listed(self) -> list[int]:
        """The identities of this version's items, in its order."""
        places = {k.place: identity for identity, k in enumerate(self.known) if k.place is not None}
        return [places[place] for place in sorted(places)]

    @cached_property
    def in_order(self) -> list[int]:
        """This version's items, and then the removed ones."""
        return self.listed + [i for i, known in enumerate(self.known) if known.place is None]

    @cached_property
    def identities(self) -> dict[str, int]:
        """By name, and by earlier name where no item has that name now."""
        former = {name: i for i, known in enumerate(self.known) for name in known.former_names}
        return former | {known.name: i for i, known in enumerate(self.known)}

    def after(self, entries: Sequence[Entry[T]], same_as: "Roster[T] | None" = None) -> "Roster[T]":
        """The next version's roster. `same_as` is an earlier one that the version restores."""
        match = _Match(self, entries)
        if same_as:
            match.found = dict(enumerate(same_as.listed))
        else:
            match.infer()
        known = [replace(old, place=None, guessed=False) for old in self.known]
        for place, entry in enumerate(entries):
            if (identity := match.found.get(place)) is None:
                known.append(Known(entry, entry.name, place))
                continue
            old = known[identity]
            names = dict.fromkeys((*old.former_names, old.entry.name))
            former = tuple(name for name in names if name != entry.name)
            known[identity] = Known(entry, entry.name, place, former, place in match.guessed)
        taken = {entry.name for entry in entries}
        for identity, old in enumerate(known):
            if old.place is None:
                name = old.entry.name
                while name in taken:
                    name += " (removed)"
                taken.add(name)
                known[identity] = replace(old, name=name)
        return Roster(known, match.unknown_names)


def _plain(name: str) -> str:
    return re.sub(r"[\s_]+", "", name.casefold())


class _Match(Generic[T]):
    """Pairs new entries, by place, with identities. The strongest evidence goes first."""

    def __init__(self, roster: Roster[T], entries: Sequence[Entry[T]]) -> None:
        self.roster, self.new = roster, entries
        self.old = [known.entry for known in roster.known]
        self.found: dict[int, int] = {}
        self.guessed: set[int] = set()
        self.unknown_names: list[str] = []
        listed = {(self.old[i].name, self.old[i].renamed_from) for i in roster.listed}
        # A `renamed_from` that was left in the text has done its work.
        self.said = {
            place: entry.renamed_from
            for place, entry in enumerate(entries)
            if entry.renamed_from is not None and (entry.name, entry.renamed_from) not in listed
        }

    def infer(self) -> None:
        listed, everything = self.roster.listed, self.roster.in_order
        self._as_said()
        self._same_name(listed, unchanged=True)
        self._take(self._alike(listed, lambda e: e.wording and (e.wording, e.meaning)))
        self._guess(self._names_passed_on())
        self._same_name(everything)
        self._take(self._alike(listed, lambda e: e.wording))
        self._former_name()
        self._take(self._alike(listed, lambda e: _plain(e.name)))
        self._take(self._alike(everything, lambda e: e.wording and (e.wording, e.meaning)))
        self._take(self._alike(listed, lambda e: e.usually_alone))
        self._take(self._alike(everything, lambda e: e.usually_alone))
        self._take(
            self._alike(listed, lambda e: not e.asks and e.meaning is not None and (e.meaning,))
        )
        self._guess(self._in_same_gap())

    def _open_places(self) -> list[int]:
        places = range(len(self.new))
        return [p for p in places if p not in self.found and self.said.get(p) != ""]

    def _free(self, identities: Sequence[int]) -> list[int]:
        taken = set(self.found.values())
        return [identity for identity in identities if identity not in taken]

    def _take(self, pairs: dict[int, int]) -> None:
        self.found |= pairs

    def _guess(self, pairs: dict[int, int]) -> None:
        self._take(pairs)
        self.guessed |= set(pairs)

    def _take_first(self, place: int, identities: Sequence[int]) -> None:
        fitting = (i for i in self._free(identities) if self.old[i].kind == self.new[place].kind)
        if place not in self.found and (identity := next(fitting, None)) is not None:
            self.found[place] = identity

    def _as_said(self) -> None:
        names, known = {entry.name for entry in self.new}, self.roster.identities
        for place, name in self.said.items():
            if not name:
                continue
            # Someone renamed the item again, and left its `renamed_from` as it was.
            left = [i for i in self.roster.listed if self.old[i].renamed_from == name]
            self._take_first(place, [i for i in left if self.old[i].name not in names])
            self._take_first(place, [known[name]] if name in known else [])
            if known and place not in self.found and self.new[place].name not in known:
                self.unknown_names.append(name)

    def _same_name(self, identities: Sequence[int], *, unchanged: bool = False) -> None:
        by_name = defaultdict(list)
        for identity in identities:
            by_name[self.old[identity].name].append(identity)
        for place, entry in enumerate(self.new):
            named = by_name[entry.name]
            if unchanged:
                looks = (entry.wording, entry.meaning)
                named = [i for i in named if (self.old[i].wording, self.old[i].meaning) == looks]
            self._take_first(place, named)

    def _former_name(self) -> None:
        for place in self._open_places():
            if (identity := self.roster.identities.get(self.new[place].name)) is not None:
                self._take_first(place, [identity])

    def _alike(
        self, identities: Sequence[int], key: Callable[[Entry[T]], Hashable]
    ) -> dict[int, int]:
        """The pairs that alone share a key. A false key says nothing."""
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for place in self._open_places():
            if shared := key(self.new[place]):
                groups[self.new[place].kind, shared][0].append(place)
        for identity in self._free(identities):
            if shared := key(self.old[identity]):
                groups[self.old[identity].kind, shared][1].append(identity)
        return {new[0]: old[0] for new, old in groups.values() if len(new) == len(old) == 1}

    def _names_passed_on(self) -> dict[int, int]:
        """Swapped or shifted names, on items that have no wording to tell them by.

        Each must have kept its place and meaning, and so must whatever had or has its name.
        Otherwise new scores are the simpler explanation.
        """
        listed = self.roster.listed
        alike = self._alike(
            listed, lambda e: not e.wording and e.meaning is not None and (e.meaning,)
        )
        pairs = {p: i for p, i in alike.items() if self.roster.known[i].place == p}
        had = {self.old[identity].name: identity for identity in self._free(listed)}
        has = {self.new[place].name: place for place in self._open_places()}
        while broken := [
            place
            for place, identity in pairs.items()
            if has.get(self.old[identity].name, place) not in pairs
            or had.get(self.new[place].name, identity) not in pairs.values()
        ]:
            del pairs[broken[0]]
        return {
            p: i for p, i in pairs.items() if self.new[p].name in had or self.old[i].name in has
        }

    def _in_same_gap(self) -> dict[int, int]:
        """Items that stand where as many others stood, after the same neighbour."""
        gaps: dict[int | None, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        open_places, taken = set(self._open_places()), set(self.found.values())
        neighbour = None
        for place in range(len(self.new)):
            neighbour = self.found.get(place, neighbour)
            if place in open_places:
                gaps[neighbour][0].append(place)
        neighbour = None
        for identity in self.roster.listed:
            if identity in taken:
                neighbour = identity
            else:
                gaps[neighbour][1].append(identity)
        return {
            place: identity
            for new, old in gaps.values()
            if len(new) == len(old)
            for place, identity in zip(new, old, strict=True)
            if _could_be(self.old[identity], self.new[place])
        }


def _could_be(old: Entry[T], new: Entry[T]) -> bool:
    if old.kind != new.kind or not old.traits & new.traits:
        return False
    both_ask = new.asks and old.wording and new.wording
    return not both_ask or fuzz.ratio(old.wording, new.wording) >= _SIMILAR_WORDING
