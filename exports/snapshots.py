"""Taking a snapshot."""

from typing import Any

from django.contrib.postgres.expressions import ArraySubquery
from django.db import connection
from django.db.models import (
    BigIntegerField,
    Case,
    Exists,
    F,
    Func,
    Min,
    OuterRef,
    PositiveIntegerField,
    Q,
    QuerySet,
    Value,
    When,
    Window,
)
from django.db.models.functions import Cast, Coalesce
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics.certificates import certificates_of, holds, panel_label, statement
from analytics.models import Certificate
from annotations.models import Annotation, Purpose, Rules, Source, Status, Trace
from annotations.released import released_traces
from annotations.search.narrowing import matches
from annotations.traces.store import task_key_of
from exports.formats import FORMATS
from exports.models import Entry, Export
from exports.writing.changes import REMOVED
from exports.writing.options import EVERYTHING, Options
from judges.models import PanelScore
from tenants.errors import Conflict
from tenants.fields import JSONText
from tenants.models import Membership, Project

EVERY_TRACE = Q()
NO_CERTIFICATE = gettext_lazy(
    "Nothing is certified yet. A lead must set an accuracy target, and it must be reached."
)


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


def searched(member: Membership | None, project: Project, options: Options) -> Q:
    """The option `search`, with the rights of whoever asks for the export."""
    if not options.search:
        return EVERY_TRACE
    assert member
    return matches(member, project, options.search)


def traces_to_read(project: Project, options: Options, released_only: bool) -> QuerySet[Trace]:
    """Of the others the export says nothing, not even how many it left out."""
    if not released_only:
        return Trace.objects.filter(project=project)
    traces = released_traces(project)
    return traces.filter(batch=options.batch) if options.batch and not options.since else traces


def covered(project: Project, options: Options) -> Q:
    """The option `certified`."""
    if not options.certified:
        return EVERY_TRACE
    pks = Func("traces", function="unnest", output_field=BigIntegerField())
    return Q(pk__in=Certificate.objects.filter(project=project).values(trace=pks))


def left_out(options: Options, found: Q = EVERY_TRACE, certified: Q = EVERY_TRACE) -> Case:
    """Why a trace need not be read. Gold comes first, so that no filter can pick it out."""
    wanted = found & Q(batch_id=options.batch) if options.batch else found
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
    if names := options.exclude_tasks:
        keys = [key for name in names for key in (task_key_of(name), task_key_of("", name))]
        reasons.append(When(task_key__in=keys, then=Value("excluded")))
    if wanted:
        reasons.append(When(~wanted, then=Value("filtered")))
    if certified:
        reasons.append(When(~certified, then=Value("not_certified")))
    return Case(*reasons, default=Value(""))


def entry_rows(
    traces: QuerySet[Trace],
    format: str,
    options: Options,
    found: Q = EVERY_TRACE,
    certified: Q = EVERY_TRACE,
) -> QuerySet[Any]:
    """The columns of an `Entry` for each trace, prefixed by "entry_", in the order of the files."""
    signed = Case(When(counts=True, then=F("current_id")), default=-F("current_id"))
    current = Annotation.objects.filter(trace=OuterRef("pk")).order_by("pk").values(signed=signed)
    if options.labels != EVERYTHING:  # Not even under their own source's name.
        current = current.filter(was_vote=False)
    columns = {
        "trace_pk": F("pk"),
        "external_id": F("external_id"),
        "left_out": left_out(options, found, certified),
        "updates": F("updates"),
        "status": F("status"),
        "purpose": F("purpose"),
        "final_pk": F("final_id"),
        "fill_pk": _fill(options),
        "revision_pks": ArraySubquery(current),
    }
    if options.since:
        earlier = _earlier_entries(options.since, options).filter(trace_pk=OuterRef("pk"))
        columns |= {
            name: earlier.values(held=value) for name, value in _held(options.since).items()
        }
    by_task = [Window(Min("pk"), "task_key")] if FORMATS[format].pairs_traces(options) else []
    rows = traces.values(**{f"entry_{name}": value for name, value in columns.items()})
    return rows.order_by(*by_task, "pk")


def _earlier_entries(since: int, options: Options) -> QuerySet[Entry]:
    """Those of the export `since` that its readers may hold rows of."""
    entries = Entry.objects.filter(export_id=since)
    entries = entries.filter(
        Q(left_out="")
        | Q(left_out__in=("filtered", "excluded"), earlier_revision_pks__isnull=False)
    )
    return entries if options.gold else entries.filter(purpose=Purpose.WORK)


def _held(since: int) -> dict[str, Case]:
    """What those readers know of a trace. An export that filtered it out told them nothing new."""
    export = Export.objects.filter(pk=since).first()
    if export is None:
        raise Conflict(_("The earlier export has been deleted. Start a new export."))
    narrowing = FORMATS[export.format].options.model_validate(export.options).narrowing
    told: dict[str, Any] = {
        "earlier_final_pk": Coalesce("final_pk", "fill_pk"),
        "earlier_revision_pks": F("revision_pks"),
        "earlier_status": F("status"),
        "earlier_scheme_version": Value(export.setting["scheme_version"], PositiveIntegerField()),
        "earlier_narrowing": Value(narrowing, JSONText()),
        "earlier_was_first": Q(earlier_revision_pks__isnull=True),
    }
    return {
        name: Case(When(left_out="", then=value), default=F(name)) for name, value in told.items()
    }


def removed_rows(
    since: int, options: Options, traces: QuerySet[Trace] | None = None
) -> QuerySet[Any]:
    """An entry for each trace that earlier exports held, and that is no longer among `traces`."""
    traces = Trace.objects.all() if traces is None else traces
    gone = _earlier_entries(since, options).exclude(Exists(traces.filter(pk=OuterRef("trace_pk"))))
    kept = ("trace_pk", "external_id", "status", "purpose", "revision_pks")
    columns: dict[str, Any] = {name: F(name) for name in kept}
    columns |= {"left_out": Value(REMOVED), "earlier_status": F("status")}
    return gone.values(**{f"entry_{name}": value for name, value in columns.items()}).order_by("pk")


def _fill(options: Options) -> Any:
    if options.certified:
        return panel_label()
    if options.fill_confidence is None:
        return Cast(Value(None), BigIntegerField())
    sure = PanelScore.objects.filter(trace=OuterRef("pk"), confidence__gte=options.fill_confidence)
    return Case(When(Q(final=None, status=Status.OPEN), then=sure.values("revision_id")))


def take_labels_from(export: Export, earlier: Export) -> None:
    """Its job then copies the snapshot of `earlier`, which must be `kept`."""
    export.setting = earlier.setting | {"snapshot_of": earlier.pk}
    export.save(update_fields=["setting"])


def _copy_snapshot(export: Export, earlier: Export) -> None:
    own = ("id", "org", "export")
    columns = {f"entry_{f.name}": F(f.name) for f in Entry._meta.fields if f.name not in own}
    _insert(export, earlier.entries.values(**columns).order_by("pk"))
    export.frozen_at = earlier.frozen_at
    export.setting["format_version"] = FORMATS[export.format].version
    export.save(update_fields=["frozen_at", "setting"])


def freeze(export: Export, rules: Rules, options: Options) -> None:
    """One statement, so that it sees one moment: a highest id would miss late commits."""
    if export.setting and (earlier := export.setting.get("snapshot_of")):
        _copy_snapshot(export, Export.objects.get(pk=earlier))
        return
    traces = traces_to_read(export.project, options, export.job.released_only)
    found = searched(export.created_by, export.project, options)
    # Locked, so that the entries are chosen by the certificate that is then checked.
    certificate = certificates_of(rules).select_for_update().first() if options.certified else None
    certified = covered(export.project, options)
    _insert(export, entry_rows(traces, export.format, options, found, certified))
    if options.since:
        _insert(export, removed_rows(options.since, options, traces))
    rules.refresh_from_db()
    export.frozen_at, export.setting = timezone.now(), setting_of(rules, options)
    export.setting["format_version"] = FORMATS[export.format].version
    if options.certified:
        export.setting["certificate"] = _checked(certificate, export, rules)
    export.save(update_fields=["frozen_at", "setting"])


def _checked(certificate: Certificate | None, export: Export, rules: Rules) -> dict[str, Any]:
    if not certificate:
        raise Conflict(str(NO_CERTIFICATE))
    labels = export.entries.values_list("trace_pk", "purpose", "final_pk", "fill_pk")
    if not holds(certificate, rules, labels):
        if export.job.released_only:
            raise Conflict(
                _("Not all certified traces have been released. Ask the project's lead.")
            )
        raise Conflict(
            _("Labels have changed since the target was reached. Export once it is reached again.")
        )
    return {"statement": statement(certificate.facts), **certificate.facts}


def _insert(export: Export, rows: QuerySet[Any]) -> None:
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
