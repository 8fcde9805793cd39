"""Setting reward models up, and starting the jobs that bring in or use their scores."""

from typing import Any

from django.core.files.base import File
from django.db.models import F
from django.utils.translation import gettext as _

from annotations.importing.uploads import save_upload
from annotations.models import Kind, RewardModel, Source, StepScores
from annotations.rules import lock_rules
from annotations.search.narrowing import check_line
from exports.models import Export
from jobs.models import UNFINISHED, Job
from jobs.services import start_job
from judges.models import PANEL, Target
from scoring.label_next import refuse_under_target
from scoring.selectors import doubts_of, jobs_of, models_of
from tenants import audit
from tenants.errors import Conflict, Invalid
from tenants.models import Membership, Project
from tenants.outbound import check_url
from tenants.secrets import encrypt

ENDPOINT = ("base_url", "model", "step_token", "context_tokens")
BRINGING = ("score_import", "score_fetch")
USING = ("label_next", "second_look")
LABEL_NEXT_COUNT, MOST_LABEL_NEXT = 50, 5000
SECOND_LOOK_CONFIDENCE = 0.9


def _refuse_while_running(model: RewardModel, *kinds: str) -> None:
    lock_rules(model.project)
    if jobs_of(model, *kinds).filter(state__in=UNFINISHED).exists():
        raise Conflict(_("A job of this reward model is running. Wait for it, or cancel it."))


def _refuse_if_in_target(model: RewardModel) -> None:
    """A target knows its sources by name."""
    targets = Target.objects.filter(project=model.project).values_list("sources", flat=True)
    if model.name in (targets.first() or ()):
        raise Conflict(_("The accuracy target uses this reward model. Untick it there first."))


def _check_name(project: Project, name: str, field: str) -> None:
    """The panel and the reports name judges and reward models in one list."""
    if name == PANEL or Source.objects.filter(project=project, kind=Kind.MODEL, name=name).exists():
        raise Invalid({field: _("A judge has this name. Choose a different one.")})


def _check_export(project: Project, pk: int | None) -> None:
    if pk is not None and not Export.objects.filter(project=project, pk=pk).exists():
        raise Invalid({"trained_on": _("This project has no export %s.") % pk})


def save_model(
    by: Membership, project: Project, model: RewardModel | None, changes: dict[str, Any]
) -> RewardModel:
    """An `api_key` of None keeps the stored one, and "" removes it."""
    changes = dict(changes)
    key, model = changes.pop("api_key", None), model or RewardModel(project=project)
    lock_rules(project)
    if (name := changes.get("name", model.name)) != model.name:
        _check_name(project, name, "name")
        _refuse_if_in_target(model)
        if models_of(project).filter(name=name).exists():
            raise Invalid({"name": _("Another reward model has this name.")})
    if changes.get("trained_on") != model.trained_on:
        _check_export(project, changes.get("trained_on"))
    if changes.get("base_url"):
        changes["base_url"] = check_url(changes["base_url"], "base_url")
    # Otherwise a key that is never shown again could be sent to a server that shows it.
    moved = changes.get("base_url", model.base_url) != model.base_url
    if moved and model.encrypted_key and key is None:
        raise Invalid({"api_key": _("Give the key again, or remove it, to change the endpoint.")})
    if key and not (key.isascii() and key.isprintable()):
        raise Invalid({"api_key": _("A key is one line of ASCII characters.")})
    for field, value in changes.items():
        setattr(model, field, value)
    if model.base_url and not model.model:
        raise Invalid({"model": _("Give the name under which the endpoint serves the model.")})
    if key is not None:
        model.encrypted_key = encrypt(key) if key else ""
    model.save()
    audit.record(by, "reward_model.saved", project, name=model.name)
    return model


def delete_model(by: Membership, model: RewardModel) -> None:
    """Its scores go with it. Stored reports stay."""
    _refuse_while_running(model, *BRINGING, *USING)
    _refuse_if_in_target(model)
    audit.record(by, "reward_model.deleted", model.project, name=model.name)
    model.delete()


def start_score_import(
    by: Membership, project: Project, file: File, source: str, trained_on: int | None = None
) -> Job:
    """A `source` that is new becomes a reward model."""
    _check_name(project, source, "source")
    _check_export(project, trained_on)
    model = RewardModel.objects.get_or_create(project=project, name=source)[0]
    if trained_on is not None:
        model.trained_on = trained_on
        model.save(update_fields=["trained_on"])
    upload = save_upload(project, [file])
    params = {"upload": upload.key, "files": [upload.files[0].name], "source": source}
    job = start_job("score_import", project, by, params | {"reward_model": model.pk})
    audit.record(by, "score_import.started", project, job=job.pk, source=source)
    return job


def start_fetch(by: Membership, model: RewardModel, search: str = "", again: bool = False) -> Job:
    if not model.base_url:
        raise Conflict(_("This reward model has no endpoint. Give it one, or import its scores."))
    check_url(model.base_url, "base_url")
    _refuse_while_running(model, "score_fetch")
    return _start("score_fetch", by, model, search=search, again=again)


def start_label_next(
    by: Membership, model: RewardModel, count: int, reasons: list[str], search: str = ""
) -> Job:
    _refuse_while_running(model, "label_next")
    refuse_under_target(model.project)
    return _start("label_next", by, model, count=count, reasons=reasons, search=search)


def start_second_look(by: Membership, model: RewardModel, confidence: float) -> Job:
    _refuse_while_running(model, "second_look")
    return _start("second_look", by, model, confidence=confidence)


def _start(kind: str, by: Membership, model: RewardModel, **params: Any) -> Job:
    if kind in USING and not model.scores.exists():
        raise Conflict(_("This reward model has no scores yet. Import or fetch them first."))
    check_line(by, model.project, params.get("search", ""))
    audit.record(by, f"{kind}.started", model.project, source=model.name)
    return start_job(kind, model.project, by, params | {"reward_model": model.pk})


def keep_label(by: Membership, scores: StepScores) -> None:
    """This model does not list that final label again."""
    if doubts_of(scores.reward_model).filter(pk=scores.pk).update(upheld=F("doubted")):
        audit.record(by, "second_look.kept", scores.trace.project, trace=scores.trace.external_id)
