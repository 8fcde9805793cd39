"""Reporting a secret, and starting its removal."""

from dataclasses import replace
from typing import Any

from django.http import Http404
from django.utils.translation import gettext as _

from annotations.models import Rules, Trace
from annotations.redacting.patterns import OWN_WORDS
from annotations.redacting.redactor import PLACEHOLDER, Redactor
from annotations.redacting.removed import Removed, describe, flattened
from annotations.rules import locked_rules, rules_of
from jobs.models import Job
from jobs.services import start_job
from redaction.models import SecretReport
from redaction.selectors import reports_in
from tenants import audit
from tenants.errors import Conflict, Invalid
from tenants.inbox import address, leads_of, notify
from tenants.models import Membership, Project
from tenants.secrets import encrypt

MIN_LENGTH, MAX_LENGTH, MAX_NOTE = 6, 10_000, 2000
MAX_VALUES, MAX_OPEN_REPORTS = 200, 100
_CARRIED = ("changed", "exports", "expired_exports")  # a second run would not find them again


def report_secret(by: Membership, trace: Trace, value: str = "", note: str = "") -> SecretReport:
    """The same report again adds nothing."""
    if not (value or note):
        raise Invalid({"value": _("Paste the secret, or say in the note where it is.")})
    note = rules_of(trace.project).redactor.of_removed.redact(note)
    own = list(reports_in(trace.project).filter(reported_by=by))
    for report in own:
        if report.trace_id == trace.pk and (report.value, report.note) == (value, note):
            return report
    if len(own) >= MAX_OPEN_REPORTS:
        raise Conflict(_("%s of your reports are still open. Please tell a lead.") % len(own))
    report = SecretReport.objects.create(
        project=trace.project,
        trace=trace,
        reported_by=by,
        encrypted_value=encrypt(value),
        note=note,
    )
    audit.record(by, "secret.reported", trace.project, report=report.pk, trace=trace.pk)
    _tell_leads(trace.project)
    return report


def _tell_leads(project: Project) -> None:
    text = _("Someone has reported a secret in a trace.")
    notify(leads_of(project), project, "secret", text, address(project, "secrets"))


def dismiss_report(by: Membership, report: SecretReport) -> None:
    audit.record(by, "secret.dismissed", report.project, report=report.pk)
    report.delete()


def remove_value(by: Membership, project: Project, value: str) -> Job:
    """From this commit on, no trace that arrives brings the value. The job does the rest."""
    rules, value = locked_rules(project), value.strip()
    _check(rules, value)
    removed = describe(rules.search_key.bytes, value)
    job = _start(by, rules, removed)
    redactor = Redactor(rules.search_key.bytes, removed=[removed])
    for report in reports_in(project).exclude(encrypted_value=""):
        left = redactor.redact(report.value)
        if PLACEHOLDER.fullmatch(left) and left != report.value:
            report.delete()
        elif left != report.value:
            SecretReport.objects.filter(pk=report.pk).update(encrypted_value=encrypt(left))
    return job


def remove_again(by: Membership, project: Project, job_pk: int) -> Job:
    """After a removal has failed or was cancelled, without the value being typed again."""
    rules = locked_rules(project)
    earlier = Job.objects.filter(project=project, kind="remove_value", pk=job_pk).first()
    if not earlier:
        raise Http404
    return _start(by, rules, redactor_for(rules, earlier).removed[0])


def redactor_for(rules: Rules, job: Job) -> Redactor:
    """For this job's value alone."""
    redactor = rules.redactor.of_removed
    return replace(redactor, removed=[r for r in redactor.removed if r.name == job.params["name"]])


def _check(rules: Rules, value: str) -> None:
    if len(flattened(value.encode(errors="replace")).decode()) < MIN_LENGTH:
        text = _("Give at least %s characters: a shorter text also occurs by chance.")
        raise Invalid({"value": text % MIN_LENGTH})
    if PLACEHOLDER.search(value):
        raise Invalid({"value": _("This holds a placeholder. Give only the secret itself.")})
    configurations = rules.project.versions.filter(text__contains=value)
    if value in OWN_WORDS or configurations.exists():
        text = _("This is a word of the project's labels or of every trace, and cannot be removed.")
        raise Invalid({"value": text})


def _start(by: Membership, rules: Rules, removed: Removed) -> Job:
    entries = {entry["value"][0]: entry for entry in rules.removed_values or ()}
    so_far = {}
    if entry := entries.get(removed.name):
        earlier = Job.objects.get(pk=entry["job"])
        if not earlier.finished:
            return earlier
        so_far = earlier.checkpoint or earlier.params["earlier"]
    elif len(entries) >= MAX_VALUES:
        raise Conflict(_("A project can have %s values removed.") % MAX_VALUES)
    placeholder = Redactor(rules.search_key.bytes).placeholder("removed", removed.name.encode())
    params: dict[str, Any] = {"name": removed.name, "placeholder": placeholder}
    params["earlier"] = {name: so_far[name] for name in _CARRIED if name in so_far}
    job = start_job("remove_value", rules.project, by, params)
    entries[removed.name] = {"job": job.pk, "value": removed}
    rules.removed_values = list(entries.values())
    rules.save(update_fields=["removed_values"])
    audit.record(by, "value.removal_started", rules.project, job=job.pk, placeholder=placeholder)
    return job
