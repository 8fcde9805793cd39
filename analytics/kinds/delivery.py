from django.db.models import Count, Sum
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics.certificates import certificate_table, certificates_of, holds, panel_label
from analytics.kinds import agreement, errors
from analytics.kinds.labelers import NO_GOLD
from analytics.scope import Scope
from analytics.stats.bootstrap import Ratios, Result
from analytics.stats.cases import NO_VALUE
from analytics.tables import SHARE, Table, TableCell, figure, tiles
from annotations.models import Kind, Origin, Purpose, Status, Trace
from annotations.models.quality import Decision, GoldResult, Review
from annotations.released import released_traces

TITLE = gettext_lazy("Delivery")
SUMMARY = gettext_lazy("The quality of the labels in one file, to send along with an export.")
OPTIONS = ("search", "batch", "gold")
_FOR_THE_VENDOR = ("sources", "pairs", "pairs_sharing_nothing", "most_disputed", "warnings")


def build(scope: Scope) -> Result:
    agreed = agreement.build(scope)
    result = {
        "labelers": len(scope.sources(Kind.HUMAN)),
        "agreement": {key: value for key, value in agreed.items() if key not in _FOR_THE_VENDOR},
        "errors": errors.build(scope),
    }
    scheme = scope.rules.config.step_scheme
    labeled = scope.traces.filter(final__isnull=False)
    finals = scope.traces.filter(status=Status.FINAL)
    reviews = Review.objects.filter(
        assignment__trace__in=scope.traces, decided_at__isnull=False, from_client=False
    )
    with scope.reading():
        result |= {
            "status": dict(scope.traces.values_list("status").annotate(Count("pk"))),
            "origins": dict(labeled.values_list("origin").annotate(Count("pk"))),
            "steps": finals.aggregate(steps=Sum("total_steps"))["steps"] or 0,
            "reviews": dict(reviews.values_list("decision").annotate(Count("pk"))),
        }
        if certificate := certificates_of(scope.rules).first():
            every = Trace.objects.filter(project=scope.project)
            if scope.run.job.released_only:
                every = released_traces(scope.project)
            if holds(
                certificate, scope.rules, every.values_list("pk", "purpose", "final", panel_label())
            ):
                result["certificate"] = certificate.facts
        if scope.options.get("gold"):
            gold = Ratios(NO_GOLD)
            answers = GoldResult.objects.filter(project=scope.project, purpose=Purpose.GOLD)
            for task, score in answers.order_by("pk").values_list(
                "assignment__trace__task_key", "score"
            ):
                gold.add(task, gold_accuracy=(score, 1))
            result["gold"] = gold.result()
    if audit := scope.run.job.params.get("audit"):  # an acceptance started this report
        result["audit"] = audit
    labels = scheme.labels if scheme else []
    return result | {
        "scheme_version": scope.rules.version.number,
        "scale": [{"label": k.value, "display": k.display, "score": k.score} for k in labels],
    }


def _audit(found: Result) -> Table:
    rate = found["error_rate"]
    cells = {
        _("Audited traces"): TableCell(found["audited"], meaning=_("Drawn at random.")),
        _("Wrong step labels"): TableCell(
            rate and rate["value"],
            SHARE,
            interval=rate and (rate["low"], rate["high"]),
            n=found["steps"],
            reason="" if rate else _("No step was audited."),
            meaning=_("The share of the audited steps whose label the client found wrong."),
        ),
    }
    if found["threshold"] is not None:
        cells[_("Agreed threshold")] = TableCell(found["threshold"], SHARE)
    return tiles("audit", _("The audit before acceptance"), "", cells)


def tables(result: Result) -> list[Table]:
    status, mistakes = result["status"], result["errors"]
    finals = {k: n for k, n in sorted(result["origins"].items()) if k != Origin.REFERENCE}
    references = result["origins"].get(Origin.REFERENCE, 0)
    counts = [
        (_("Traces"), sum(status.values()), _("All traces that this report covers.")),
        (_("Final"), sum(finals.values()), _("The votes agreed, or a reviewer decided.")),
        (_("Steps in final traces"), result["steps"], ""),
        (_("Open"), status.get(Status.OPEN, 0), _("Still waiting for votes.")),
        (_("Disputed"), status.get(Status.DISPUTED, 0), _("Waiting for a reviewer's decision.")),
        (_("Flagged"), status.get(Status.FLAGGED, 0), _("Reported as broken, or skipped by all.")),
        (_("Labelers"), result["labelers"], _("People who labeled these traces.")),
    ]
    if references:
        meaning = _("Open traces that came with labels. Nobody here has labeled them yet.")
        counts.insert(4, (_("With only a reference"), references, meaning))
    cells = {name: TableCell(number, meaning=meaning) for name, number, meaning in counts}
    if "gold" in result:
        cells[_("Accuracy on gold, whole project")] = figure(result["gold"], "gold_accuracy", SHARE)
    origins = Table(
        "origins",
        _("Where the final labels come from"),
        _(
            "Agreed: the trace got all the votes that it needed, which may be only one, and they "
            "agree. Adjudicated: a reviewer decided."
        ),
        (_("Origin"), _("Traces")),
        [(str(Origin(k).label), [TableCell(n)]) for k, n in finals.items()],
        "bars",
        half=True,
    )
    scale = Table(
        "scale",
        _("The labels"),
        _("From version %s of the project's configuration.") % result["scheme_version"],
        (_("Label"), _("Value in exports"), _("Score")),
        [
            (k["display"], [TableCell(k["label"]), TableCell(k["score"], "{:g}")])
            for k in result["scale"]
        ],
        half=True,
    )
    reviews = Table(
        "reviews",
        _("Reviews"),
        _("What reviewers decided on the answers that they checked."),
        (_("Decision"), _("Answers")),
        [(str(Decision(k).label), [TableCell(n)]) for k, n in sorted(result["reviews"].items())],
        "bars",
    )
    return [
        *([_audit(result["audit"])] if "audit" in result else []),
        *([certificate_table(result["certificate"])] if "certificate" in result else []),
        *(tiles("delivered", _("What was labeled"), "", cells), origins, scale, reviews),
        *agreement.overall(result["agreement"]),
        *agreement.by_label(result["agreement"]),
        errors.summary(mistakes),
        *errors.positions(mistakes),
        errors.categories(mistakes),
        *([errors.groups(mistakes)] if mistakes["groups"].keys() - {NO_VALUE} else []),
    ]
