"""What a target's page and its certificate say."""

from collections import Counter
from itertools import groupby
from typing import Any

import numpy as np
from django.db.models import Sum
from django.utils import timezone

from analytics.models import Certificate
from annotations.models import Annotation, Kind, Purpose, Rules, WorkTime
from judges.models import Target
from judges.target.stats.bound import NEVER
from judges.target.stats.rounds import Round
from judges.target.stored import Loaded

AGREEMENT_VOTES = 4_000  # the newest are enough for one percentage


def figures_of(target: Target, rules: Rules, loaded: Loaded, round: Round | None) -> dict[str, Any]:
    """`round` is the one that was planned just now, if any."""
    now, lengths = loaded.now, loaded.now.votes.lengths
    is_reached = now.lower_bound() >= target.accuracy
    waiting, beyond = now.given_out & (not is_reached), target.figures.get("beyond")
    if round:
        given = len(round.traces), lengths[round.traces].sum()
        planned = round.expected_traces, round.expected_steps
        beyond = [max(float(all - part), 0) for all, part in zip(planned, given, strict=True)]
    beyond = [0, 0] if is_reached else beyond
    traces, steps = (
        (beyond[0] + waiting.sum(), beyond[1] + lengths[waiting].sum()) if beyond else (None, None)
    )
    pace = _seconds_per_step(rules)
    saved = None if steps is None else max(now.total_steps - now.human_steps - int(steps), 0)
    return {
        "state": "reached"
        if is_reached
        else "auditing"
        if now.ledger.next_round > 1
        else "labeling",
        "lower_bound": now.lower_bound(),
        "human_steps": now.human_steps,
        "total_steps": now.total_steps,
        "panel_steps": int(lengths[now.by_panel].sum()),
        "audited_traces": target.audit.size if target.audit else 0,
        "waiting_traces": int(waiting.sum()),
        "stalled_traces": int((waiting & now.stalled & ~loaded.parked).sum()),
        "parked": loaded.pks[waiting & loaded.parked].tolist(),
        "unjudged_traces": int((now.counted & ~now.labeled & ~now.judged).sum()),
        "beyond": beyond,  # the traces and steps that are expected after those now waiting
        "expected_traces": None if traces is None else int(np.ceil(traces)),
        "expected_hours": steps * pace / 3600 if pace and steps is not None else None,
        "saved_steps": saved,
        "saved_hours": saved * pace / 3600 if pace and saved is not None else None,
        **_agreement(rules),
    }


def _seconds_per_step(rules: Rules) -> float | None:
    """Of all the labelers that a step needs."""
    spent = WorkTime.objects.filter(project_id=rules.project_id)
    sums = spent.aggregate(seconds=Sum("seconds"), steps=Sum("steps"))
    labelers = 1 + (rules.overlap - 1) * rules.overlap_share
    return sums["seconds"] / sums["steps"] * labelers if sums["steps"] else None


def _agreement(rules: Rules) -> dict[str, Any]:
    """The share of pairs of votes that are alike, averaged over the steps with two or more."""
    votes = Annotation.objects.filter(kind=Kind.HUMAN, counts=True, trace__votes__gt=1)
    votes = votes.filter(trace__project_id=rules.project_id, trace__purpose=Purpose.WORK)
    rows = votes.order_by("-trace").values_list("trace", "current__version", "current__labels")
    history, alike = rules.version.history, []
    known = rows.filter(current__version__lte=rules.version_id)[:AGREEMENT_VOTES]
    for _trace, own in groupby(known.iterator(200), lambda row: row[0]):
        answers = [history.carrier(version).values(labels) for _, version, labels in own]
        for step in zip(*answers, strict=False):
            counts = Counter(filter(None, step))
            if (n := counts.total()) > 1:
                alike.append(sum(k * (k - 1) for k in counts.values()) / (n * (n - 1)))
    share = sum(alike) / len(alike) if alike else None
    return {"human_agreement": share, "human_agreement_steps": len(alike)}


def certify(target: Target, rules: Rules, loaded: Loaded) -> None:
    now, figures = loaded.now, target.figures
    evidence = now.labeled & (now.counted | (now.ledger.joined != NEVER))
    covered = evidence | now.by_panel
    revisions = np.where(now.by_panel, loaded.revisions, loaded.finals) * np.where(
        now.counted, 1, -1
    )
    copied = ("lower_bound", "human_steps", "panel_steps", "audited_traces")
    facts = {
        "accuracy": target.accuracy,
        "confidence": target.confidence,
        "traces": int((covered & now.counted).sum()),
        **{name: figures[name] for name in (*copied, "human_agreement", "human_agreement_steps")},
        "audit_sample": target.audit_id,
        "sources": loaded.sources,
        "scheme_version": rules.version.number,
        "issued_at": timezone.now().isoformat(timespec="seconds"),
    }
    labels = {"traces": loaded.pks[covered].tolist(), "revisions": revisions[covered].tolist()}
    Certificate.objects.update_or_create({"facts": facts, **labels}, project_id=rules.project_id)
