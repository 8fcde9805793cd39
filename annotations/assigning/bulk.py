"""Running an action on chosen traces at once, or on many or large ones as a job."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Expression, QuerySet
from django.utils.translation import gettext as _

from annotations.assigning.actions import ACTIONS, Selection
from annotations.assigning.effects import Effects
from annotations.models import Batch, Rules, Trace
from annotations.reopening import CONFIRMATION, refuse_to_reopen
from annotations.rules import rules_of
from annotations.search.background import catch_up
from annotations.search.narrowing import matching
from annotations.search.viewer import Viewer
from annotations.traces.budget import act_in_request, answer_bytes, job_batches, removal_bytes
from annotations.visibility import traces_of
from annotations.work.settle import lock_traces
from jobs.models import Job
from jobs.runner import Run
from jobs.services import start_job
from tenants import audit
from tenants.errors import Invalid
from tenants.models import Membership, Project, Team
from tenants.rls import tenant
from tenants.roles import LABEL
from tenants.selectors import members_of

MAX_CHOSEN = 1000


def labelers_of(project: Project) -> QuerySet[Membership]:
    return members_of(project).filter(role__in=LABEL).order_by("user__email")


def teams_of(project: Project) -> QuerySet[Team]:
    """The teams with someone in the project: another team's traces would reach nobody."""
    return Team.objects.filter(places__member__in=labelers_of(project)).distinct().order_by("name")


def arguments_of(project: Project, action: str, given: dict[str, Any]) -> dict[str, Any]:
    """The action's own arguments, with people, teams and batches checked and as ids."""
    spec = ACTIONS[action]
    found = {k: given[k] for k in spec.needs + spec.takes if given.get(k) not in (None, "")}
    errors = {
        name: _("Choose a value for this action.") for name in spec.needs if name not in found
    }
    lookups: dict[str, tuple[QuerySet[Any], str]] = {
        "member": (labelers_of(project), "user__email__iexact"),
        "holder": (Membership.objects.filter(org_id=project.org_id), "user__email__iexact"),
        "team": (teams_of(project), "pk"),
        "batch": (Batch.objects.filter(project=project), "pk"),
    }
    for name in found.keys() & lookups.keys():
        rows, key = lookups[name]
        found[name] = rows.filter(**{key: found[name]}).values_list("pk", flat=True).first()
        if found[name] is None:
            errors[name] = _("This person, team or batch is not in the project.")
    if errors:
        raise Invalid(errors)
    return found


def _apply(rules: Rules, by: Membership, action: str, pks: Sequence[int], args: Any) -> int:
    return ACTIONS[action].apply(Selection(rules, by, lock_traces(rules.project_id, pks)), **args)


def _weight(action: str) -> Expression:
    return removal_bytes() if action == "remove" else answer_bytes()


def chosen_traces(
    project: Project,
    by: Membership,
    pks: Sequence[int] | None,
    filters: dict[str, Any],
    paged: bool = False,
) -> QuerySet[Trace]:
    traces = traces_of(by, project)
    if pks is None:
        return matching(Viewer(by, project), traces, filters, paged=paged)
    return traces.filter(pk__in=pks)


def effects_of(
    project: Project, action: str, traces: QuerySet[Trace], given: dict[str, Any]
) -> Effects:
    arguments, tell = arguments_of(project, action, given), ACTIONS[action].effects
    found = Effects(traces.count(), *tell(traces, **arguments)) if tell else Effects(traces.count())
    if reopens := ACTIONS[action].reopens:
        found.reopens_released = reopens(traces, **arguments)
    return found


def _refuse_unconfirmed(
    action: str, traces: QuerySet[Trace], given: dict[str, Any], arguments: dict[str, Any]
) -> None:
    if (reopens := ACTIONS[action].reopens) and not given.get(CONFIRMATION):
        refuse_to_reopen(reopens(traces, **arguments), ACTIONS[action].warning)


def apply_to_chosen(
    rules: Rules, by: Membership, action: str, pks: Sequence[int], given: dict[str, Any]
) -> dict[str, int]:
    """Past a request's budget, `job` in the result does the rest, and its counts cover all."""
    project, arguments = rules.project, arguments_of(rules.project, action, given)
    chosen = Trace.objects.filter(project=project, pk__in=pks)
    _refuse_unconfirmed(action, chosen, given, arguments)
    counts: list[int] = []
    rest = act_in_request(
        project.pk,
        chosen,
        _weight(action),
        lambda traces: counts.append(
            ACTIONS[action].apply(Selection(rules, by, traces), **arguments)
        ),
    )
    seen, changed = len(set(pks)) - len(rest), sum(counts)
    done = {"changed": changed, "left_out": seen - changed}
    later = {"more_in_job": len(rest)} if rest else {}
    audit.record(by, f"traces.{action}", project, traces=changed, **later, **arguments)
    if rest:
        params = {"action": action, "filters": {}, "args": arguments, "traces": rest}
        done["job"] = start_job("bulk", project, by, params | {"start": [0, seen, changed]}).pk
    return done


def apply_to_matching(
    project: Project, by: Membership, action: str, filters: dict[str, Any], given: dict[str, Any]
) -> Job:
    matching(Viewer(by, project), Trace.objects.none(), filters)
    arguments = arguments_of(project, action, given)
    if ACTIONS[action].reopens:
        _refuse_unconfirmed(action, chosen_traces(project, by, None, filters), given, arguments)
    audit.record(by, f"traces.{action}", project, filters=filters, **arguments)
    params = {"action": action, "filters": filters, "args": arguments, "up_to": given.get("up_to")}
    return start_job("bulk", project, by, params)


def run(run: Run) -> dict[str, int]:
    job, params = run.job, run.job.params
    assert job.project and job.created_by
    by = job.created_by
    if "search" in params["filters"]:
        catch_up(job.project)
    with tenant(job.org_id):
        chosen = chosen_traces(job.project, by, params.get("traces"), params["filters"], paged=True)
    # The lead did not mean traces that were imported after they saw the count.
    if params.get("up_to") is not None:
        chosen = chosen.filter(pk__lte=params["up_to"])
    last, seen, changed = job.checkpoint or params.get("start", (0, 0, 0))
    with tenant(job.org_id):
        total = seen + chosen.filter(pk__gt=last).count()
    for pks in job_batches(job.org_id, chosen, _weight(params["action"]), after=last):
        with tenant(job.org_id):
            batch = list(chosen.filter(pk__in=pks).values_list("pk", flat=True))  # still match
            changed += _apply(rules_of(job.project), by, params["action"], batch, params["args"])
            seen += len(batch)
            run.progress(seen / max(total, seen, 1), [pks[-1], seen, changed])
    return {"changed": changed, "left_out": seen - changed}
