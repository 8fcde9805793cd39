"""The job that finds the final labels that a reward model confidently contradicts."""

from typing import Any

import numpy as np

from analytics.stats.scores import as_array, chances
from annotations.models import Purpose, Rules, StepScores
from annotations.rules import rules_of
from annotations.scores import gives_logits
from jobs.runner import Run
from scoring.selectors import doubts_of
from scoring.store import model_of
from tenants.bulk import batches
from tenants.rls import tenant


def run(run: Run) -> dict[str, Any]:
    model, confidence = model_of(run), run.job.params["confidence"]
    rows = model.scores.filter(trace__purpose=Purpose.WORK).exclude(trace__final=None)
    with tenant(model.org_id):
        rules, logits, total = rules_of(model.project), gives_logits(model), rows.count()
    done = 0
    for batch in batches(model.org_id, rows.select_related("trace__final"), 100):
        with tenant(model.org_id):
            for row in batch:
                steps = _contradicted(rules, row, logits, confidence)
                doubted = row.trace.final_id if steps else None
                if (doubted, steps) != (row.doubted_id, row.doubted_steps):
                    # Scores that were replaced meanwhile are not what was compared.
                    same = StepScores.objects.filter(pk=row.pk, values=row.values)
                    same.update(doubted_id=doubted, doubted_steps=steps)
            run.progress((done := done + len(batch)) / max(total, done))
    with tenant(model.org_id):
        listed = doubts_of(model).count()
    return {"source": model.name, "confidence": confidence, "checked": done, "doubted": listed}


def _contradicted(rules: Rules, row: StepScores, logits: bool, confidence: float) -> list[int]:
    assert row.trace.final
    polarities = as_array(rules.read(row.trace.final).polarities)
    if len(polarities) != len(row.values):
        return []
    good = chances(as_array(row.values), logits)
    against = (polarities < 0) & (good >= confidence) | (polarities >= 0) & (1 - good >= confidence)
    return [int(step) for step in np.flatnonzero(against)]
