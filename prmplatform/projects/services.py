"""Creating a project, and changing its schemes and rules."""

from collections.abc import Iterable
from copy import copy
from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.models import Assignment, Consensus, Purpose, Rules, SchemeVersion, Stage, Trace
from annotations.progress import progress_of
from annotations.reopening import refuse_new_rules
from annotations.rules import locked_rules, rules_of
from annotations.schemes import PRESETS, ConfigError, parse_config
from annotations.traces.budget import act_in_request, answer_bytes, job_batches
from annotations.work.gate import notice_change
from annotations.work.grading import lift_unfounded_verdicts, regrade
from annotations.work.settle import settle, settle_ids
from jobs.models import Job
from jobs.runner import Run
from jobs.services import start_job
from prmplatform.projects.effects import changes_from
from tenants import audit
from tenants.errors import Conflict, Invalid
from tenants.models import Membership, Project, ProjectAccess
from tenants.rls import tenant

# The rules that decide seats and final labels, and then all that a lead sets.
SETTLING = ("overlap", "overlap_share", "consensus", "agree", "max_overlap", "adjudicate_edits")
RULE_FIELDS = (
    *SETTLING,
    *("anonymous", "lease_seconds", "cap", "show_ground_truth", "clients_see"),
    *("otlp_idle_seconds", "otlp_join_turns"),
    *("redact", "redact_patterns"),
)
SETTLED_AT_ONCE = 2000


def create_project(
    by: Membership,
    slug: str,
    name: str,
    *,
    preset: str | None = None,
    config: str | None = None,
    members: Iterable[str] = (),
    **settings: Any,
) -> Project:
    """`settings` are among `RULE_FIELDS`."""
    if bool(preset) == bool(config):
        raise Invalid({"preset": _("Give either a preset or a configuration.")})
    if preset and preset not in PRESETS:
        raise Invalid({"preset": _("Choose one of %(names)s.") % {"names": ", ".join(PRESETS)}})
    text = checked(config or PRESETS[str(preset)])
    project = add_project(by, slug, name, members)
    version = SchemeVersion.objects.create(project=project, number=1, text=text, created_by=by)
    _save(Rules(project=project, version=version, **settings))
    return project


def checked(text: str, after: SchemeVersion | None = None) -> str:
    """A configuration that can be used, as a first version or `after` another."""
    try:
        parse_config(text)
        if after:
            changes_from(after, text)
    except ConfigError as error:
        places = " ".join(f"{place}: {message}" for place, message in error.errors.items())
        raise Invalid({"config": places}) from None
    return text


def _save(rules: Rules) -> None:
    try:
        rules.clean_fields(exclude=[f.name for f in Rules._meta.fields if f.is_relation])
    except ValidationError as error:
        raise Invalid({name: texts[0] for name, texts in error.message_dict.items()}) from None
    needed = max(rules.overlap, rules.agree)
    if rules.consensus == Consensus.AGREE and rules.max_overlap < needed:
        raise Invalid({"max_overlap": _("This must be at least %(n)s.") % {"n": needed}})
    rules.save()


def locked_settings(project: Project) -> dict[str, Any]:
    """The name and the rules, which nobody else can change until the transaction ends."""
    rules = locked_rules(project)
    project.refresh_from_db(fields=["name"])
    return settings_of(rules)


def settings_of(rules: Rules) -> dict[str, Any]:
    return {"name": rules.project.name} | {name: getattr(rules, name) for name in RULE_FIELDS}


def change_config(by: Membership, project: Project, text: str) -> SchemeVersion:
    """Make a new version. Earlier answers are read under it, and open work keeps its own."""
    rules = locked_rules(project)
    if checked(text, rules.version) != rules.version.text:
        rules.version = SchemeVersion.objects.create(
            project=project, number=rules.version.number + 1, text=text, created_by=by
        )
        if rules.gate and not rules.config.step_scheme:
            raise Conflict(_("The accuracy target needs step labels. Remove the target first."))
        rules.save(update_fields=["version"])
        notice_change(rules)
        audit.record(by, "project.configured", project, version=rules.version.number)
    return rules.version


def change_rules(
    by: Membership, project: Project, *, reopen_released: bool = False, **settings: Any
) -> Job | None:
    """Apply new rules to all traces: at once, or if that takes long through the returned job."""
    rules = locked_rules(project)
    changes = {name: value for name, value in settings.items() if getattr(rules, name) != value}
    if not changes:
        return None
    before = copy(rules)
    for name, value in changes.items():
        setattr(rules, name, value)
    _save(rules)
    audit.record(by, "project.rules_changed", project, **changes)
    if changes.keys().isdisjoint(SETTLING):
        return None
    if not reopen_released:
        refuse_new_rules(before, rules)
    traces = Trace.objects.filter(project=project)
    if progress_of(project).total > SETTLED_AT_ONCE or act_in_request(
        project.pk, traces, answer_bytes(), partial(settle, rules)
    ):
        return start_job("resettle", project, by, {})
    if Assignment.objects.filter(project=project, stage=Stage.LEASED).exists():
        # A submit that waits for one of these locks has read the old rules, and will apply them.
        start_job("resettle", project, by, {})
    return None


def resettle(run: Run) -> dict[str, int]:
    """With `regrade` among its parameters, the job also grades all gold results again."""
    job, done = run.job, 0
    assert job.project
    with tenant(job.org_id):
        total = progress_of(job.project).counts.total()
    for pks in job_batches(job.org_id, Trace.objects.filter(project=job.project), answer_bytes()):
        done += len(pks)
        with tenant(job.org_id):
            rules = rules_of(job.project)
            settle_ids(rules, pks)
            if job.params.get("regrade"):
                for trace in Trace.objects.filter(pk__in=pks).exclude(purpose=Purpose.WORK):
                    regrade(rules, trace)
            run.progress(done / max(total, done))
    if job.params.get("regrade"):
        with tenant(job.org_id):
            lift_unfounded_verdicts(rules_of(job.project))
    return {"traces": done}


def members_by_email(org_id: int, emails: Iterable[str]) -> list[Membership]:
    wanted = {email.strip().lower() for email in emails}
    found = list(
        Membership.objects.select_related("user").filter(
            org_id=org_id, is_active=True, user__email__in=wanted
        )
    )
    if missing := wanted - {member.user.email for member in found}:
        text = _("Not in this organization: %(emails)s. Invite them first.")
        raise Invalid({"members": text % {"emails": ", ".join(sorted(missing))}})
    return found


def add_project(by: Membership, slug: str, name: str, members: Iterable[str]) -> Project:
    people = {by, *members_by_email(by.org_id, members)}
    try:
        with transaction.atomic():
            project = Project.objects.create(org=by.org, slug=slug, name=name)
    except IntegrityError:
        raise Invalid({"slug": _("Another project has this short name.")}) from None
    ProjectAccess.objects.bulk_create(ProjectAccess(project=project, member=m) for m in people)
    audit.record(by, "project.created", project, name=name)
    return project


def rename_project(by: Membership, project: Project, name: str) -> None:
    if name != project.name:
        project.name = name
        project.save(update_fields=["name"])
        audit.record(by, "project.renamed", project, name=name)


def set_archived(by: Membership, project: Project, archived: bool) -> None:
    """An archived project can be read and exported, and not changed."""
    if archived != bool(project.archived_at):
        project.archived_at = timezone.now() if archived else None
        project.save(update_fields=["archived_at"])
        audit.record(by, "project.archived" if archived else "project.restored", project)
