"""Setting a project's target, reading how far it has come, and removing it."""

from typing import Any

from django.db.models import Q, Sum
from django.http import Http404

from analytics.models import Certificate
from annotations.models import (
    Gate,
    Purpose,
    Question,
    Rules,
    SamplePurpose,
    Stage,
    Status,
    Trace,
    TraceChange,
)
from annotations.models.traces import MAX_PRIORITY
from annotations.rules import lock_rules, rules_of
from annotations.samples.services import new_seed
from annotations.work import front, gate
from jobs.models import Job
from judges.models import Target
from judges.services import check_panel
from tenants import audit
from tenants.models import Membership, Project

DEFAULT_CONFIDENCE = 0.95
LEAST, MOST = 0.5, 0.9999  # for both accuracy and confidence


def target_of(project: Project) -> Target | None:
    return Target.objects.filter(project=project).defer("ledger").first()


def _locked_target(project: Project) -> Target | None:
    """An update takes the same two locks before it writes."""
    lock_rules(project)
    return Target.objects.select_for_update(no_key=True).filter(project=project).first()


def set_target(
    by: Membership, project: Project, accuracy: float, confidence: float, sources: list[str]
) -> Target:
    """A change keeps the audit so far: its bound does not depend on the accuracy that is asked."""
    check_panel(project, sources)
    target = _locked_target(project) or _new_target(project)
    settings = {"accuracy": accuracy, "confidence": confidence, "sources": sorted(set(sources))}
    if all(getattr(target, name) == value for name, value in settings.items()):
        return target
    vars(target).update(settings)
    target.turn += 1
    target.save()
    Certificate.objects.filter(project=project).delete()
    Rules.objects.filter(project=project).update(gate=Gate.WAITING)
    TraceChange.objects.create(project=project)
    gate.start_update(rules_of(project))
    audit.record(by, "target.set", project, **settings)
    return target


def _new_target(project: Project) -> Target:
    work = Trace.objects.filter(project=project, purpose=Purpose.WORK)
    steps = work.exclude(status=Status.FLAGGED).aggregate(
        human_steps=Sum("total_steps", filter=Q(final__isnull=False), default=0),
        all_steps=Sum("total_steps", default=0),
    )
    figures = {
        "state": "labeling",
        "lower_bound": 0,
        "total_steps": steps.pop("all_steps"),
        **steps,
    }
    audits = project.samples.filter(purpose=SamplePurpose.TARGET_AUDIT).count()
    return Target(project=project, seed=new_seed(), audit_number=audits + 1, figures=figures)


def remove_target(by: Membership, project: Project) -> dict[str, Any]:
    """The queue serves every trace again. Labels and exports stay. Returns its last status."""
    if not (target := _locked_target(project)):
        raise Http404
    status = status_of(target) | {"state": "removed"}
    for model in (Target, Certificate, TraceChange):
        model.objects.filter(project=project).delete()
    Rules.objects.filter(project=project).update(gate="")
    ahead = Trace.objects.filter(project=project, rank__lt=-MAX_PRIORITY, rank__gte=-front.TARGET)
    front.send_back(project.pk, front.TARGET, list(ahead.values_list("pk", flat=True)))
    audit.record(by, "target.removed", project)
    return status


def status_of(target: Target) -> dict[str, Any]:
    """It is never `reached` while there are changes that it has not looked at."""
    status = dict(target.figures)
    if is_behind := gate.has_changes(target.project_id):
        updates = Job.objects.filter(project_id=target.project_id, kind=gate.JOB_KIND)
        ended = updates.filter(finished_at__isnull=False).order_by("-pk")
        status["error"] = ended.values_list("error", flat=True).first() or None
        if status["state"] == "reached":
            status["state"] = "updating"
    asked = Question.objects.filter(
        project_id=target.project_id, answered_at=None, assignment__stage=Stage.PARKED
    )
    asked = asked.filter(assignment__trace__in=status.pop("parked", [])).order_by("pk")
    status["open_questions"] = list(asked.values_list("pk", flat=True))
    own = ("accuracy", "confidence", "sources", "updated_at")
    return status | {name: getattr(target, name) for name in own} | {"up_to_date": not is_behind}
