"""`swebench`: patches for the harness, and the labelers' verdicts on them."""

import re
from collections import Counter
from collections.abc import Iterator

from exports.writing import translatable as _
from exports.writing.cases import ExportedLabels, Row
from exports.writing.format import BENCHMARKS, Format
from exports.writing.options import Options
from exports.writing.output import Output, encode

PREDICTIONS = "predictions.jsonl"
NOTE = "`resolved` is a judgement of the trace. Only the harness's tests make a leaderboard result."


def _resolved(verdict: ExportedLabels) -> bool | None:
    if verdict.outcome:
        return verdict.outcome == "success"
    if verdict.first_error is not None:
        return False
    return True if verdict.is_complete else None


class _Predictions:
    """The harness keeps one patch per instance, so each model and attempt has its own file."""

    def __init__(self, out: Output) -> None:
        self.out = out
        self.attempts: Counter[tuple[str, str]] = Counter()
        self.stems: dict[str, str] = {}

    def add(self, record: dict[str, str]) -> None:
        model = record["model_name_or_path"]
        if model not in self.stems:
            stem = re.sub(r"[^A-Za-z0-9_-]+", "-", model)[:80].lower()
            taken = stem in self.stems.values()
            self.stems[model] = f"{stem}~{len(self.stems)}" if taken else stem
        key = (model, record["instance_id"])
        self.attempts[key] += 1
        name = f"predictions.{self.stems[model]}.{self.attempts[key]}.jsonl"
        with self.out.path(name).open("ab") as file:
            file.write(encode(record) + b"\n")
        self.out.rows[name] += 1

    def finish(self, results: str) -> None:
        out = self.out
        names = [name for name in out.rows if name != results]
        if len(names) == 1:
            out.path(names[0]).rename(out.path(PREDICTIONS))
            out.rows[PREDICTIONS] = out.rows.pop(names[0])
        elif not names:
            out.path(PREDICTIONS).touch()
        out.rows[results] = out.rows.pop(results)


def _write(rows: Iterator[Row], out: Output, options: Options) -> None:
    results, predictions = out.stream("swebench_results.json"), _Predictions(out)
    results.open_list("results")
    totals: Counter[bool] = Counter()
    previous = None
    for row in rows:
        trace, resolved = row.trace, _resolved(row.verdict)
        if trace.patch is None and not trace.instance_id:
            continue
        if resolved is None:
            out.ledger.leave(row.case, "incomplete")
            continue
        record = {
            "instance_id": trace.instance_id or trace.task_id or trace.id,
            "model_name_or_path": trace.agent_model or "unknown",
            "model_patch": trace.patch or "",
        }
        if row.case is not previous:
            predictions.add(record)
            previous = row.case
        results.item({**record, "resolved": resolved, "trace_id": trace.id, **row.provenance()})
        totals[resolved] += 1
        out.ledger.use(row)
    by_models = out.ledger.origins["model"] + out.ledger.origins["panel"]
    mixed = "human and model" if by_models < totals.total() else "model"
    results.close_list(
        {
            "judgement": mixed if by_models else "human",
            "note": NOTE,
            "n_total": totals.total(),
            "n_resolved": totals[True],
            "n_unresolved": totals[False],
        }
    )
    predictions.finish(results.name)


FORMAT = Format(
    BENCHMARKS,
    _("SWE-bench"),
    _("Patches for the SWE-bench harness. A second file says which ones labelers accepted."),
    _write,
    otherwise="no_patch",
)
