"""Storing labels that came in a file, under their own source."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from annotations.models import Annotation, Kind, Purpose, Revision, Rules, Source, Trace
from annotations.redacting.records import redact_answer
from annotations.redacting.spans import CannotRedact
from annotations.revisions import NewRevision, derive, get_source, record_many
from annotations.schemes import Config, ConfigError, StepScheme, StoredAnswer, parse_config
from annotations.traces.store import content_of
from annotations.work.gate import notice_change
from annotations.work.grading import regrade_all
from annotations.work.settle import lock_traces, settle
from tenants.errors import Invalid
from tenants.models import Membership
from traceformats.limits import BadRecord
from traceformats.readers.agentprocessbench import read_labels
from traceformats.trace import Exported, Labels, Parsed, Problem

MAX_SOURCE_NAME = 254


@dataclass
class LabelLine:
    """One source's labels for one trace: from an export, or an AgentProcessBench line."""

    number: int
    trace_id: str
    source: str
    kind: str
    said: Exported | dict[str, Any]
    file: str = ""
    purpose: str = ""  # its trace's, where an export states it

    def problem(self, message: str) -> Problem:
        return Problem(file=self.file, line=self.number, message=message)


Said = list[tuple[LabelLine, NewRevision]]


@dataclass
class LabelCounts:
    created: int = 0
    unchanged: int = 0
    problems: list[Problem] = field(default_factory=list)


def from_export(item: Parsed, said: Exported) -> LabelLine:
    return LabelLine(
        said.line, item.trace.id, said.source, said.kind, said, item.file, item.purpose
    )


def store_answers(rules: Rules, lines: Sequence[LabelLine], by: Membership | None) -> LabelCounts:
    """A source's later line for a trace revises its earlier one."""
    outcome = LabelCounts()
    if not lines:
        return outcome
    ids = {line.trace_id for line in lines if "\0" not in line.trace_id}
    rows = Trace.objects.filter(project_id=rules.project_id, external_id__in=ids)
    traces = {trace.external_id: trace for trace in rows.select_related("body")}
    voted_on = {
        traces[line.trace_id].pk
        for line in lines
        if line.kind != Kind.MODEL and line.trace_id in traces
    }
    locked = lock_traces(rules.project_id, [trace.pk for trace in traces.values()])
    by_source: dict[tuple[str, str], Said] = defaultdict(list)
    redactor = rules.redactor
    for line in lines:
        if line.kind == Kind.CONSENSUS:  # it follows from the votes, and `settle` finds it again
            outcome.unchanged += 1
            continue
        try:
            answer = _answer(rules, line, traces.get(line.trace_id))
            written: dict[str, Any] = {"content": answer.content, "reason": answer.reason}
            answer.content, answer.reason = redact_answer(redactor, written).values()
        except (BadRecord, Invalid, CannotRedact) as error:
            outcome.problems.append(line.problem(redactor.message(str(error))))
        else:
            by_source[line.kind, line.source].append((line, answer))
    for (kind, name), said in by_source.items():
        for source, theirs in _by_source(rules, kind, name, said):
            _record(rules, source, theirs, by, outcome)
    labeled = [trace for trace in locked if trace.pk in voted_on]
    settle(rules, labeled)
    regrade_all(rules, labeled)
    if by_source and not voted_on:
        notice_change(rules)  # a target learns from a model's labels
    return outcome


def _answer(rules: Rules, line: LabelLine, trace: Trace | None) -> NewRevision:
    if line.kind not in Kind.values:
        raise BadRecord(f"The kind must be one of: {', '.join(Kind.values)}.")
    if not 0 < len(line.source) <= MAX_SOURCE_NAME or "\0" in line.source:
        raise BadRecord(f"A source needs a name of 1 to {MAX_SOURCE_NAME} characters.")
    if trace is None:
        raise BadRecord(f'The project has no trace with the id "{line.trace_id[:200]}".')
    if isinstance(said := line.said, Exported):
        content = _exported_content(rules, said, trace)
        answer = NewRevision(
            trace.pk, content, said.counts, said.reason, said.suggestion_shown, said.labeled_at
        )
    elif not rules.config.step_scheme:
        raise BadRecord("These are step labels, and the project has no step scheme.")
    else:
        labels = read_labels(said, trace.content.steps)
        _check_scale(rules.config.step_scheme, labels)
        # That a model gave no answer is itself a result, which its scores must count.
        to_content = Config.from_labels if line.kind == Kind.MODEL else content_of
        answer = NewRevision(trace.pk, to_content(rules.config, labels, trace.content))
    if not answer.content and isinstance(said, dict) and line.kind != Kind.MODEL:
        raise BadRecord("The line has no labels that this project's schemes can hold.")
    if line.kind == Kind.HUMAN and trace.purpose not in (Purpose.WORK, line.purpose):
        answer.counts = False
    return answer


_config_of = lru_cache(maxsize=8)(parse_config)


def _exported_content(rules: Rules, said: Exported, trace: Trace) -> StoredAnswer:
    """Checked under the schemes that it was made with, where the project has the same kinds.

    Labels that have been retired or scored anew since then keep their meaning that way.
    """
    config = rules.config
    if said.scheme and (carrier := rules.version.history.carrier_from_text(said.scheme)):
        own = _config_of(said.scheme)
        return carrier.answer(derive(own, said.annotations, trace.content, partial=True))
    if said.current_annotations:
        with suppress(Invalid):
            return derive(config, said.current_annotations, trace.content, partial=True)
    with suppress(ConfigError):
        if said.scheme and _kinds(earlier := _config_of(said.scheme)) <= _kinds(config):
            config = earlier
    return derive(config, said.annotations, trace.content, partial=True)


def _kinds(config: Config) -> set[tuple[str, type]]:
    return {(scheme.name, type(scheme)) for scheme in config.schemes}


def _check_scale(scheme: StepScheme, labels: Labels) -> None:
    """-1, 0 and 1 mean wrong, neutral and right anywhere. Other numbers must be a label's score."""
    known = sorted({-1, 0, 1} | {label.score for label in scheme.labels})
    odd = [score for score in labels.scores.values() if score not in known]
    if odd or labels.outcome not in (None, *known):
        raise BadRecord(
            f"{odd[0] if odd else labels.outcome:g} looks like a score, not a label. "
            f"Convert each score to one of: {', '.join(f'{score:g}' for score in known)}."
        )


def _by_source(rules: Rules, kind: str, name: str, said: Said) -> Iterator[tuple[Source, Said]]:
    """An export that comes back to its own project must not give each labeler a second vote.

    Other installations use the same pseudonyms, so a line is a local source's only if that source
    answered that trace at that very moment.
    """
    if own := _behind_pseudonym(rules, kind, name):
        revisions = Revision.objects.filter(
            annotation__source=own, annotation__trace_id__in=[a.trace_pk for _, a in said]
        )
        given = set(revisions.values_list("annotation__trace_id", "created_at"))
        if returning := [(line, a) for line, a in said if (a.trace_pk, a.at) in given]:
            yield own, returning
        said = [(line, a) for line, a in said if (a.trace_pk, a.at) not in given]
    if said:
        yield get_source(rules.project, kind, name), said


def _behind_pseudonym(rules: Rules, kind: str, name: str) -> Source | None:
    number = name.rpartition("-")[2]
    if not (number.isascii() and number.isdigit() and len(number) < 19):
        return None
    own = Source.objects.filter(project_id=rules.project_id, kind=kind, pk=number).first()
    return own if own and own.pseudonym == name != own.name else None


def _record(
    rules: Rules,
    source: Source,
    said: Said,
    by: Membership | None,
    outcome: LabelCounts,
) -> None:
    if source.member_id:
        said = _without_own_work(rules, source, said, outcome)
    rounds: list[list[NewRevision]] = []  # `record_many` takes one answer per trace
    seen: dict[int, int] = defaultdict(int)
    for _, answer in said:
        if seen[answer.trace_pk] == len(rounds):
            rounds.append([])
        rounds[seen[answer.trace_pk]].append(answer)
        seen[answer.trace_pk] += 1
    for answers in rounds:
        changed = sum(r.changed for r in record_many(source, rules.version, answers, by))
        outcome.created += changed
        outcome.unchanged += len(answers) - changed


def _without_own_work(rules: Rules, source: Source, said: Said, outcome: LabelCounts) -> Said:
    """A file never revises what a member of the project has answered."""
    own = Annotation.objects.filter(source=source, trace_id__in=[a.trace_pk for _, a in said])
    answered = {a.trace_id: rules.read(a.current).content for a in own.select_related("current")}
    for line, answer in said:
        if answered.get(answer.trace_pk) == answer.content:
            outcome.unchanged += 1
        elif answer.trace_pk in answered:
            message = "This person has answered differently here. Use another source name."
            outcome.problems.append(line.problem(message))
    return [(line, answer) for line, answer in said if answer.trace_pk not in answered]
