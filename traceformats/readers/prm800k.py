"""PRM800K. Each step has several rated candidates; the trace is the path that was taken."""

from traceformats.fields import describe
from traceformats.source import Format, Found, RecordContext
from traceformats.trace import Labels, Step, Trace
from traceformats.values import Json, dig, listed, mapping, mappings, number, text, without


def _taken(entry: Json, generated: object) -> Json:
    candidates, chosen = mappings(entry.get("completions")), entry.get("chosen_completion")
    if type(chosen) is int and 0 <= chosen < len(candidates):
        return candidates[chosen]
    if written := entry.get("human_completion"):
        return mapping(written) or {"text": written}
    # Labeling stopped here: the step is the solution's own, among its alternatives.
    own = [candidate for candidate in candidates if candidate.get("text") == generated]
    return next(iter(own + candidates), {})


def _read(record: Json, source: RecordContext) -> Found:
    question = mapping(record.get("question"))
    generated = dict(enumerate(listed(question.get("pre_generated_steps"))))
    trace, labels = Trace(id="", style="plain", task=text(question, "problem")), Labels()
    for index, entry in enumerate(mappings(dig(record, "label", "steps"))):
        taken = _taken(entry, generated.get(index))
        if written := text(taken, "text"):
            if (rating := number(taken.get("rating"))) is not None:
                labels.scores[len(trace.steps)] = rating
            trace.steps.append(Step(message=written, fields={"action": written}))
    if (left_out := len(generated) - len(trace.steps)) > 0:
        source.warn(f"Steps after the last rated one are kept with the ground truth: {left_out}.")
    trace.ground_truth = without(question, ("problem",))
    return describe(trace, record, source.options, ("question",)), labels


def _matches(record: Json) -> bool:
    return "problem" in mapping(record.get("question")) and "steps" in mapping(record.get("label"))


FORMAT = Format("PRM800K", _matches, _read)
