"""Taking a snapshot."""

from typing import Any

from django.contrib.postgres.expressions import ArraySubquery
from django.db import connection
from django.db.models import (
    BigIntegerField,
    Case,
    F,
    Min,
    OuterRef,
    Q,
    QuerySet,
    Value,
    When,
    Window,
)
from django.db.models.functions import Cast, Coalesce
from django.utils import timezone

from annotations.models import Annotation, Purpose, Rules, Source, Status, Trace
from exports.formats import FORMATS
from exports.models import Entry, Export
from exports.writing.options import Options
from judges.models import PanelScore


def public_name(source: Source) -> str:
    """A source's name in an export that shows no people."""
    name = source.pseudonym
    return f"{source.kind}-{source.pk}" if source.member_id and name == source.name else name


def setting_of(rules: Rules, options: Options) -> dict[str, Any]:
    sources = rules.project.sources.all()
    return {
        "time_zone": rules.project.org.time_zone,
        "sources": {str(s.pk): s.name if options.names else public_name(s) for s in sources},
        "scheme_version": rules.version.number,
        "adjudicate_edits": rules.adjudicate_edits,
    }


def left_out(options: Options) -> Case:
    """Why a trace need not be read. Gold comes first, so that no filter can pick it out."""
    wanted = Q()
    for column, values in (
        ("external_id", options.trace_id),
        ("task_id", options.task_id),
        ("agent_model", options.agent_model),
    ):
        if values:
            wanted &= Q(**{f"{column}__in": values})
    if options.metadata:
        wanted &= Q(facets__contains=options.metadata)
    reasons = [] if options.gold else [When(~Q(purpose=Purpose.WORK), then=Value("gold"))]
    if wanted:
        reasons.append(When(~wanted, then=Value("filtered")))
    return Case(*reasons, default=Value(""))


def entry_rows(traces: QuerySet[Trace], format: str, options: Options) -> QuerySet[Any]:
    """The columns of an `Entry` for each trace, prefixed by "entry_", in the order of the files."""
    signed = Case(When(counts=True, then=F("current_id")), default=-F("current_id"))
    current = Annotation.objects.filter(trace=OuterRef("pk")).order_by("pk").values(signed=signed)
    columns = {
        "trace_pk": F("pk"),
        "left_out": left_out(options),
        "status": F("status"),
        "purpose": F("purpose"),
        "final_pk": F("final_id"),
        "fill_pk": _fill(options),
        "revision_pks": ArraySubquery(current),
    }
    if options.since:
        earlier = Entry.objects.filter(export_id=options.since, trace_pk=OuterRef("pk"))
        earlier = earlier.exclude(left_out="gold")
        columns["earlier_final_pk"] = earlier.values(either=Coalesce("final_pk", "fill_pk"))
        columns["earlier_revision_pks"] = earlier.values("revision_pks")
    by_task = [Window(Min("pk"), "task_key")] if FORMATS[format].pairs_traces(options) else []
    rows = traces.values(**{f"entry_{name}": value for name, value in columns.items()})
    return rows.order_by(*by_task, "pk")


def _fill(options: Options) -> Any:
    if options.fill_confidence is None:
        return Cast(Value(None), BigIntegerField())
    sure = PanelScore.objects.filter(trace=OuterRef("pk"), confidence__gte=options.fill_confidence)
    return Case(When(Q(final=None) & ~Q(status=Status.FLAGGED), then=sure.values("revision_id")))


def freeze(export: Export, rules: Rules, options: Options) -> None:
    """One statement, so that it sees one moment: a highest id would miss late commits."""
    rows = entry_rows(Trace.objects.filter(project_id=export.project_id), export.format, options)
    select, params = rows.query.sql_with_params()
    names = list(rows.query.annotation_select)
    columns = ", ".join(name.removeprefix("entry_") for name in names)
    with connection.cursor() as cursor:
        # Compiling the query takes longer than running it.
        cursor.execute("SET LOCAL jit = off")
        cursor.execute(
            f"INSERT INTO {Entry._meta.db_table} (org_id, export_id, {columns})"
            f" SELECT %s, %s, {', '.join(names)} FROM ({select}) frozen",
            [export.org_id, export.pk, *params],
        )
    rules.refresh_from_db()
    export.frozen_at, export.setting = timezone.now(), setting_of(rules, options)
    export.save(update_fields=["frozen_at", "setting"])
