"""A target's ledger in the database, and the `Situation` that it makes with today's labels."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from analytics.stats.bootstrap import Array
from annotations.models import Annotation, Assignment, Kind, Origin, Purpose, Rules, Stage, Status
from annotations.models.labels import TARGET_PANEL
from judges.models import Target
from judges.panel.votes import UNKNOWN, Votes
from judges.reading import BATCH, Coder, Read, read_traces, votes_of
from judges.selectors import members_named, names_of, step_scheme
from judges.target.stats.bound import NEVER, Ledger, risk_of
from judges.target.stats.situation import Situation
from tenants.rls import tenant

_KEPT = ("guess", "joined", "left", "chance")


@dataclass
class Loaded:
    """The arrays go by trace, as in the situation."""

    now: Situation
    pks: Array
    finals: Array  # the final revision, or 0
    revisions: Array  # the one that holds the panel's frozen labels, or 0
    sources: list[str]
    parked: Array  # a labeler's question about it has no answer

    def packed(self) -> bytes:
        ledger, file = self.now.ledger, io.BytesIO()
        used = (ledger.joined != NEVER) | (ledger.left != NEVER)
        columns = {name: getattr(ledger, name)[used] for name in ("steps", *_KEPT)}
        columns |= {"pks": self.pks[used], "revisions": self.revisions[used]}
        np.savez_compressed(file, stakes=ledger.stakes, **columns)
        return file.getvalue()


def load(target: Target, rules: Rules, progress: Callable[[float], None]) -> Loaded | None:
    """None if the project has no traces. It opens a transaction for each batch."""
    with tenant(rules.org_id):
        judges, scorers = members_named(rules.project, target.sources)
        own = Assignment.objects.filter(project_id=rules.project_id)
        skipped, parked = (
            set(own.filter(stage=stage).values_list("trace_id", flat=True))
            for stage in (Stage.SKIPPED, Stage.PARKED)
        )
    traces = {one.row.pk: one for one in read_traces(rules, judges, scorers, progress)}
    if not traces:
        return None
    stored = dict(np.load(io.BytesIO(target.ledger))) if target.ledger else {}
    model = next(iter(traces.values()))
    for pk, steps in zip(stored.get("pks", ()), stored.get("steps", ()), strict=True):
        if pk not in traces:
            traces[int(pk)] = _removed(int(pk), steps, model)
    ordered = [traces[pk] for pk in sorted(traces)]
    rows, votes = [one.row for one in ordered], votes_of(rules, ordered)
    pks, finals = np.array([(row.pk, row.final_id or 0) for row in rows]).T
    ledger, revisions = Ledger.blank(votes.lengths), np.zeros(len(pks), np.int64)
    if stored:
        places, ledger.stakes = np.searchsorted(pks, stored["pks"]), stored["stakes"].tolist()
        revisions[places] = stored["revisions"]
        for name in _KEPT:
            getattr(ledger, name)[places] = stored[name]
    # A reference that leaves steps out, or gives only an outcome, is not enough.
    has_gaps = votes.by_trace(votes.truth == UNKNOWN) > 0
    is_reference = np.array([row.origin == Origin.REFERENCE for row in rows])
    is_parked = np.isin(pks, list(parked))
    is_stalled = np.array([row.status == Status.DISPUTED or row.pk in skipped for row in rows])
    now = Situation(
        votes,
        ledger,
        _frozen(rules, votes, pks, revisions),
        counted=np.array([r.purpose == Purpose.WORK and r.status != Status.FLAGGED for r in rows]),
        judged=np.array([one.is_judged for one in ordered]),
        labeled=(finals > 0) & ~(is_reference & has_gaps),
        untouched=(finals == 0) & np.array([row.votes == 0 for row in rows]),
        stalled=is_stalled | is_parked,
        accuracy=target.accuracy,
        risk=risk_of(target.audit_number, target.confidence),
        first_error=step_scheme(rules.config).mode == "first_error",
    )
    return Loaded(now, pks, finals, revisions, names_of(judges, scorers), is_parked)


def _removed(pk: int, steps: int, like: Read) -> Read:
    """It stays in the ledger, or removing a trace could hide what the audit found in it."""
    row = SimpleNamespace(**dict.fromkeys(like.row._fields, 0) | {"pk": pk})
    said = np.full((steps, like.said.shape[1]), UNKNOWN, np.int8)
    return Read(row, said[:, 0], said, np.full((steps, like.scores.shape[1]), np.nan, np.float32))


def _frozen(rules: Rules, votes: Votes, pks: Array, revisions: Array) -> Array:
    """Labels that were replaced since, as by an import under the panel's name, are unknown."""
    frozen, places = np.full(len(votes.truth), UNKNOWN, np.int8), np.flatnonzero(revisions)
    said = Annotation.objects.filter(source__kind=Kind.MODEL, source__name=TARGET_PANEL)
    for start in range(0, len(places), BATCH):
        with tenant(rules.org_id):
            coded, some = (
                Coder(rules),
                said.filter(trace__in=pks[places[start : start + BATCH]].tolist()),
            )
            rows = list(some.values_list("trace", "current", "current__version", "current__labels"))
        for pk, revision, version, labels in rows:
            if revisions[at := np.searchsorted(pks, pk)] == revision:
                first, steps = votes.starts[at], votes.lengths[at]
                frozen[first : first + steps] = coded(version, labels, steps)
    return frozen
