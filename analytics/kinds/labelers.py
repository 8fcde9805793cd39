from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db.models import Count
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics.scope import Scope
from analytics.stats.bootstrap import Ratios, Result, merged, undefine
from analytics.stats.careless import BARELY_VARIES, FAR_FROM_JUDGES
from analytics.stats.cases import Marks
from analytics.stats.labelers import Work, labelers
from analytics.tables import MEAN, SHARE, Table, TableCell, count, figure
from annotations.models import Kind, Purpose, Source
from annotations.models.labels import PANELS
from annotations.models.quality import Decision, GoldResult, Review

TITLE = gettext_lazy("Labelers")
SUMMARY = gettext_lazy("Who is fast, who is accurate, and who is lenient, strict or careless?")
OPTIONS = ("from", "to", "search", "batch", "pseudonyms")
FOR_LEADS = "Time is shown only in reports for leads."
NO_GOLD = {"gold_accuracy": "No gold trace was answered."}


def build(scope: Scope) -> Result:
    start = date.fromisoformat(scope.options.get("from", str(date.min)))
    end = date.fromisoformat(scope.options.get("to", str(date.max)))

    def in_period(said: Marks) -> bool:
        return said.day is not None and start <= said.day <= end

    sources, advisor = scope.sources(Kind.HUMAN), scope.rules.suggestion_source_id
    model = scope.names.get(advisor)
    # A panel is fitted to people's labels, so it cannot check them.
    judges = {pk: name for pk, name in scope.sources(Kind.MODEL).items() if name not in PANELS}
    cases = scope.cases(sources | judges | ({advisor: model} if model else {}), effort=True)
    result = labelers(cases, in_period, model, scope.evidence, set(judges.values()))
    people = result["labelers"]
    with scope.reading():
        members = Source.objects.filter(pk__in=scope.names, kind=Kind.HUMAN)
        names = {member: scope.names[pk] for member, pk in members.values_list("member_id", "pk")}
        if not scope.options.get("pseudonyms"):
            _add_gold(scope, people, names, (start, end))
        _add_reviews(scope, people, names, (start, end))
    if scope.options.get("pseudonyms"):
        hide_time(result)
    return result | {"suggestion_source": model}


def hide_time(result: Result) -> None:
    """Hours and speed are the vendor's own business, so a report that clients can read has none."""
    for work in (*result["labelers"].values(), *result["suggestions"].values()):
        work["active_seconds"], work["n"]["seconds_per_step"] = None, 0
        undefine(work, "seconds_per_step", FOR_LEADS)
        if "flags" in work:
            work["flags"] = [flag for flag in work["flags"] if flag != "fast"]


def _add_gold(scope: Scope, people: Result, names: dict[Any, str], days: tuple[date, date]) -> None:
    scores: defaultdict[str, Ratios] = defaultdict(lambda: Ratios(NO_GOLD))
    for member, trace, task, score in (
        GoldResult.objects.filter(project=scope.project, purpose=Purpose.GOLD, member__in=names)
        .filter(created_at__date__range=days)
        .order_by("pk")
        .values_list("member_id", "assignment__trace_id", "assignment__trace__task_key", "score")
    ):
        scores[names[member]].add(task, gold_accuracy=(score, 1))
        scope.evidence.add(trace, "gold", names[member])
    for name in sorted(people.keys() | scores.keys()):
        work = people.get(name) or Work().result() | {"flags": []}
        people[name] = merged(work, scores[name].result())


def _add_reviews(
    scope: Scope, people: Result, names: dict[Any, str], days: tuple[date, date]
) -> None:
    reviews = Review.objects.filter(
        assignment__trace__in=scope.traces, member__in=names, decided_at__date__range=days
    )
    decided = Counter(
        {
            (names[member], decision): number
            for member, decision, number in reviews.values_list("member", "decision").annotate(
                Count("pk")
            )
        }
    )
    for member, trace in (
        reviews.filter(decision=Decision.SENT_BACK)
        .values_list("member", "assignment__trace_id")
        .distinct()
    ):
        scope.evidence.add(trace, "sent_back", names[member])
    for name, person in people.items():
        person["reviewed"] = sum(decided[name, decision] for decision in Decision.values)
        person["corrected"] = decided[name, Decision.CORRECTED]
        person["rework"] = decided[name, Decision.SENT_BACK]


def tables(result: Result) -> list[Table]:
    people = result["labelers"]
    return [_judgement(people), _flagged(people), _pace(people), _suggestions(result)]


@dataclass
class Finding:
    """A sign of careless work, in words, and the traces that show it."""

    title: str
    evidence: str
    behind: tuple[str, ...]

    @property
    def query(self) -> str:
        return TableCell(None, behind=self.behind).query


def _flag_names() -> dict[str, str]:
    return {
        "lenient": _("Lenient"),
        "strict": _("Strict"),
        "fast": _("Unusually fast"),
        BARELY_VARIES: _("Labels barely vary"),
        FAR_FROM_JUDGES: _("Far from the judges"),
    }


def findings_of(name: str, person: Result) -> list[Finding]:
    found, titles = [], _flag_names()
    if BARELY_VARIES in person["flags"]:
        variety = person["variety"]
        text = _(
            "%(share)s of their steps are “%(label)s”. They used another label on "
            "%(varied_traces)s of %(traces)s traces."
        ) % (variety | {"share": SHARE.format(variety["share"])})
        others = {
            "judges": _("The judges did on %s of the same traces."),
            "peers": _("Other labelers did on %s of theirs."),
        }
        if variety["going_by"]:
            text += " " + others[variety["going_by"]] % SHARE.format(variety["expected_share"])
        found.append(Finding(titles[BARELY_VARIES], text, ("one_label", name, variety["label"])))
    if FAR_FROM_JUDGES in person["flags"]:
        own = figure(person, "differs_from_judges", SHARE)
        peers = SHARE.format(person["peers_differ_from_judges"])
        text = _(
            "They differ from the judges on %(own)s of %(n)s steps (95%% confidence interval: "
            "%(range)s). A typical other labeler differs on %(peers)s."
        ) % {"own": own.text, "n": f"{own.n:,}", "range": own.range, "peers": peers}
        found.append(Finding(titles[FAR_FROM_JUDGES], text, ("against_judges", name)))
    return found


def _flagged(people: Result) -> Table:
    return Table(
        "careless",
        _("Signs of careless work"),
        _("These do not depend on whether a partner agrees. Read the traces before you act."),
        (_("Labeler"), _("Sign"), _("Evidence")),
        [
            (name, [TableCell(found.title, behind=found.behind), TableCell(found.evidence)])
            for name, person in people.items()
            for found in findings_of(name, person)
        ],
    )


def _judgement(people: Result) -> Table:
    words = _flag_names()
    gold = any("gold_accuracy" in person for person in people.values())
    rows = [
        (
            name,
            [
                figure(person, "agreement_with_final", SHARE, "overruled", name),
                *([figure(person, "gold_accuracy", SHARE, "gold", name)] if gold else []),
                figure(person, "leniency", "{:+.1%}", "leaning", name),
                TableCell(person["reviewed"]),
                count(person["rework"], "sent_back", name),
                TableCell(", ".join(words[flag] for flag in person["flags"]), tone="warn"),
            ],
        )
        for name, person in people.items()
    ]
    return Table(
        "judgement",
        _("Accuracy"),
        _("Open disputes are not counted yet. A warning is a reason to read that person's work."),
        [
            *(_("Labeler"), _("Agreement with final"), *([_("Gold accuracy")] if gold else [])),
            *(_("Leniency"), _("Reviewed"), _("Sent back"), _("Warnings")),
        ],
        rows,
    )


def _pace(people: Result) -> Table:
    timed = all(person["active_seconds"] is not None for person in people.values())

    def cells(name: str, person: Result) -> list[TableCell]:
        work = [
            count(person["traces"], "labeled_by", name),
            TableCell(person["steps"]),
            figure(person, "share_negative", SHARE, "labeled_by", name),
        ]
        if timed:
            hours = TableCell(round(person["active_seconds"] / 3600, 4), MEAN)
            hours.meaning = _("Time spent on the traces that they submitted, without idle time.")
            work[2:2] = [hours, figure(person, "seconds_per_step", MEAN, "labeled_by", name)]
        return work

    times = [_("Active hours"), _("Seconds per step")] if timed else []
    return Table(
        "pace",
        _("Work and speed") if timed else _("Work"),
        _("Only submitted work is counted."),
        (_("Labeler"), _("Traces"), _("Steps"), *times, _("Steps marked as errors")),
        [(name, cells(name, person)) for name, person in people.items()],
        "bars",
    )


def _suggestions(result: Result) -> Table:
    sides = {"shown": _("With a suggestion"), "blind": _("Without a suggestion")}
    rows = [
        (
            sides[side],
            [
                figure(work, "agreement_with_model", SHARE, "labeled", side),
                figure(work, "agreement_with_final", SHARE, "labeled", side),
                figure(work, "seconds_per_step", MEAN, "labeled", side),
                count(work["traces"], "labeled", side),
            ],
        )
        for side, work in result["suggestions"].items()
    ]
    return Table(
        "suggestions",
        _("With and without suggestions"),
        _("If people agree with the judge more when they see its labels, it is influencing them."),
        (
            *(_("Work"), _("Agreement with the judge"), _("Agreement with final")),
            *(_("Seconds per step"), _("Answers")),
        ),
        rows,
        "bars",
    )
