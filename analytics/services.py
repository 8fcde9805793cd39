"""Starting and deleting reports."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.utils.translation import gettext as _

from analytics.kinds import KINDS, compare, reward_model
from analytics.models import Report
from analytics.scope import COLUMNS, PEOPLE, named_sources, pick_sources, work_in
from annotations.released import batches_for, builds_from_released, sees_released_only
from annotations.search.narrowing import check_line, for_leads_only
from jobs.models import Job
from jobs.services import start_job
from tenants import audit
from tenants.errors import Conflict, Invalid
from tenants.models import Membership, Project
from tenants.roles import MANAGE


def start_report(member: Membership, project: Project, kind: str, options: dict[str, Any]) -> Job:
    """`options` have the right types already; here they are held against the project."""
    allowed, is_lead = KINDS[kind].OPTIONS, member.role in MANAGE
    options = {name: value for name, value in options.items() if value not in (None, "", [])}
    if unknown := [name for name in options if name not in allowed]:
        raise Invalid(dict.fromkeys(unknown, _("This report takes: %s.") % ", ".join(allowed)))
    if options.get("gold") and not is_lead:
        raise PermissionDenied(_("Your role does not allow this."))
    if not is_lead and "pseudonyms" in allowed:
        options["pseudonyms"] = True
    options = {name: value for name, value in options.items() if value is not False}
    _check(member, project, allowed, options)
    check_line(member, project, options.get("search", ""))

    if kind == "reward_model":  # its sources give scores, and name no person
        reward_model.check(member, project, options)
        return _store(member, project, kind, options, names=False, sources=[])

    if kind == "compare":
        if sees_released_only(member, project):  # which is no random part of the traces
            raise Conflict(_("A comparison needs unreleased traces too. Ask the project's lead."))
        judges = compare.complete(project, options)
        return _store(member, project, kind, options, names=False, sources=judges)

    option = "source" if "source" in allowed else "sources"
    wanted = [options["source"]] if "source" in options else options.get("sources", [])
    chosen = pick_sources(named_sources(project, names=is_lead), wanted, option)
    of_people = (
        any(s.kind in PEOPLE for s in chosen) if chosen else kind in ("agreement", "labelers")
    )
    names = is_lead and of_people and not options.get("pseudonyms")
    # Clients read the options too, so they hold the names that the report itself shows.
    shown = {source.pk: name for name, source in named_sources(project, names=names).items()}
    if chosen:
        listed = [shown[source.pk] for source in chosen]
        options[option] = listed[0] if option == "source" else listed

    return _store(member, project, kind, options, names, [source.pk for source in chosen])


def _store(
    member: Membership,
    project: Project,
    kind: str,
    options: dict[str, Any],
    names: bool,
    sources: list[int],
) -> Job:
    params = {"names": names, "sources": sources, "resampled": "tasks"}
    private = for_leads_only(member, project, options.get("search", ""))
    released_only = builds_from_released(member, project, options.get("batch"))
    job = start_job("report", project, member, params, released_only=released_only)
    Report.objects.create(
        job=job,
        project=project,
        kind=kind,
        options=options | {day: str(options[day]) for day in ("from", "to") if day in options},
        leads_only=names or "gold" in options or private,
    )
    return job


def _check(
    member: Membership, project: Project, allowed: tuple[str, ...], options: dict[str, Any]
) -> None:
    if "source" in allowed and "sources" not in allowed and "source" not in options:
        raise Invalid({"source": _("Choose the judge that selects the best attempt.")})
    if "batch" in options and not batches_for(member, project).filter(pk=options["batch"]).exists():
        raise Invalid({"batch": _("This project has no such batch.")})
    if "from" in options and "to" in options and options["from"] > options["to"]:
        raise Invalid({"to": _("The period ends before it starts.")})
    field = options.get("group_by", "agent_model")
    traces = work_in(project, sees_released_only(member, project))
    if field not in COLUMNS and not traces.filter(facets__has_key=field).exists():
        text = _("No trace has the metadata field “%s” with a short value. Choose another field.")
        raise Invalid({"group_by": text % field})


def delete_report(member: Membership, report: Report) -> None:
    if report.kept:
        raise Conflict(_("This report belongs to an accepted batch, and cannot be deleted."))
    audit.record(member, "report.deleted", report.project, report=report.pk, kind=report.kind)
    report.job.delete()
