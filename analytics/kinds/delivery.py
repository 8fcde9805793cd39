from django.db.models import Count, Sum
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics.kinds import agreement, errors
from analytics.kinds.labelers import NO_GOLD
from analytics.scope import Scope
from analytics.stats.bootstrap import Ratios, Result
from analytics.tables import SHARE, Table, TableCell, figure, tiles
from annotations.models import Kind, Origin, Purpose, Status
from annotations.models.quality import Decision, GoldResult, Review

TITLE = gettext_lazy("Delivery")
SUMMARY = gettext_lazy("The quality of the labels in one file, to send along with an export.")
OPTIONS = ("batch", "gold")
_FOR_THE_VENDOR = ("sources", "pairs", "pairs_sharing_nothing", "most_disputed")


def build(scope: Scope) -> Result:
    agreed = agreement.build(scope)
    result = {
        "labelers": len(scope.sources(Kind.HUMAN)),
        "agreement": {key: value for key, value in agreed.items() if key not in _FOR_THE_VENDOR},
        "errors": errors.build(scope),
    }
    scheme = scope.rules.config.step_scheme
    finals = scope.traces.filter(final__isnull=False)
    reviews = Review.objects.filter(assignment__trace__in=scope.traces, decided_at__isnull=False)
    with scope.reading():
        result |= {
            "status": dict(scope.traces.values_list("status").annotate(Count("pk"))),
            "origins": dict(finals.values_list("origin").annotate(Count("pk"))),
            "steps": finals.aggregate(steps=Sum("total_steps"))["steps"] or 0,
            "reviews": dict(reviews.values_list("decision").annotate(Count("pk"))),
        }
        if scope.options.get("gold"):
            gold = Ratios(NO_GOLD)
            answers = GoldResult.objects.filter(project=scope.project, purpose=Purpose.GOLD)
            for score in answers.order_by("pk").values_list("score", flat=True):
                gold.add(gold_accuracy=(score, 1))
            result["gold"] = gold.result()
    labels = scheme.labels if scheme else []
    return result | {
        "scheme_version": scope.rules.version.number,
        "scale": [{"label": k.value, "display": k.display, "score": k.score} for k in labels],
    }


def tables(result: Result) -> list[Table]:
    status, mistakes = result["status"], result["errors"]
    cells = {
        _("Traces"): TableCell(sum(status.values())),
        _("With a final label"): TableCell(sum(result["origins"].values())),
        _("Their steps"): TableCell(result["steps"]),
        _("Still disputed"): TableCell(status.get(Status.DISPUTED, 0)),
        _("Flagged as broken"): TableCell(status.get(Status.FLAGGED, 0)),
        _("Labelers"): TableCell(result["labelers"]),
    }
    if "gold" in result:
        cells[_("Accuracy on gold, whole project")] = figure(result["gold"], "gold_accuracy", SHARE)
    origins = Table(
        "origins",
        _("Where the final labels come from"),
        _(
            "Agreed: all the votes that the trace needed, which may be a single one. Adjudicated: "
            "a reviewer decided. Reference: it came with the data, and nobody here voted."
        ),
        (_("Origin"), _("Traces")),
        [(str(Origin(k).label), [TableCell(n)]) for k, n in sorted(result["origins"].items())],
        "bars",
        half=True,
    )
    scale = Table(
        "scale",
        _("The labels"),
        _("Version %s of the project's scheme.") % result["scheme_version"],
        (_("Label"), _("Shown as"), _("Score")),
        [
            (k["label"], [TableCell(k["display"]), TableCell(k["score"], "{:g}")])
            for k in result["scale"]
        ],
        half=True,
    )
    reviews = Table(
        "reviews",
        _("Reviews"),
        _("What reviewers decided on the annotations that they checked."),
        (_("Decision"), _("Annotations")),
        [(str(Decision(k).label), [TableCell(n)]) for k, n in sorted(result["reviews"].items())],
        "bars",
    )
    return [
        *(tiles("delivered", _("What was labeled"), "", cells), origins, scale, reviews),
        *agreement.overall(result["agreement"]),
        *agreement.by_label(result["agreement"]),
        errors.summary(mistakes),
        *errors.positions(mistakes),
        *(errors.categories(mistakes), errors.groups(mistakes)),
    ]
