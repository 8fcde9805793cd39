"""Setting judges up, and starting their runs and triage."""

from typing import Any

from django.conf import settings
from django.db.models import F, Max, Q
from django.forms.models import model_to_dict
from django.utils.translation import gettext as _

from annotations.models import Kind, Rules, Trace
from annotations.models.labels import PANELS
from annotations.revisions import get_source
from annotations.rules import rules_of
from annotations.search.narrowing import narrow
from jobs.models import UNFINISHED, Job
from jobs.services import start_job
from judges.models import Judge, JudgeRun, PanelScore
from judges.selectors import (
    members_named,
    model_sources,
    panel_choices,
    panel_members,
    project_prompt,
    step_scheme,
    triage_jobs,
)
from tenants import audit
from tenants.errors import Conflict, Invalid
from tenants.models import Membership, Project
from tenants.outbound import check_url
from tenants.secrets import encrypt

ASKING = (
    *("base_url", "model", "prompt", "temperature", "structured"),
    *("reply_tokens", "context_tokens"),
)
TRIAL_TRACES = 5
TRIAGE_DEFAULTS = {"audit_share": 0.1, "doubt_confidence": 0.9, "prioritize": True}


def save_judge(by: Membership, rules: Rules, judge: Judge | None, changes: dict[str, Any]) -> Judge:
    """A new judge takes a `name`. An `api_key` of None keeps the stored one, and "" removes it."""
    project, changes = rules.project, dict(changes)
    name, key = changes.pop("name", None), changes.pop("api_key", None)
    if "base_url" in changes:
        changes["base_url"] = check_url(changes["base_url"], "base_url")
    if "prompt" in changes:
        prompt = changes["prompt"].replace("\r\n", "\n").strip()
        changes["prompt"] = "" if prompt == project_prompt(rules) else prompt
    if judge is None:
        judge = _new_judge(rules, name)
    else:
        _check_change(judge, name, key, changes.get("base_url", judge.base_url))
    for field, value in changes.items():
        setattr(judge, field, value)
    if changes.get("concurrency", 0) > (most := settings.PRM_JUDGE_MAX_CONCURRENCY):
        raise Invalid({"concurrency": _("This server allows at most %s.") % most})
    if judge.context_tokens and judge.context_tokens <= judge.reply_tokens:
        raise Invalid({"reply_tokens": _("This must be smaller than the context size.")})
    if key and not (key.isascii() and key.isprintable()):
        raise Invalid({"api_key": _("A key is one line of ASCII characters.")})
    if key is not None:
        judge.encrypted_key = encrypt(key) if key else ""
    judge.source = get_source(project, Kind.MODEL, name or judge.source.name)
    judge.save()
    audit.record(by, "judge.saved", project, name=judge.source.name, model=judge.model)
    return judge


def _new_judge(rules: Rules, name: str) -> Judge:
    step_scheme(rules.config)
    _take_turns(rules.project)
    taken = Q(judge__isnull=False) | Q(annotations__isnull=False)
    if name in PANELS or model_sources(rules.project).filter(taken, name=name).exists():
        raise Invalid({"name": _("Another judge has this name. Choose a different one.")})
    return Judge(project=rules.project)


def _check_change(judge: Judge, name: str | None, key: str | None, url: str) -> None:
    if name not in (None, judge.source.name):
        raise Invalid({"name": _("A judge cannot be renamed. Create a new judge instead.")})
    if url == judge.base_url:
        return
    _refuse_while_running(judge)
    # Otherwise a key that is never shown again could be sent to a server that shows it.
    if judge.encrypted_key and key is None:
        raise Invalid({"api_key": _("Give the key again, or remove it, to change the endpoint.")})


def delete_judge(by: Membership, judge: Judge) -> None:
    """Its key and its runs go; its labels stay."""
    _refuse_while_running(judge)
    audit.record(by, "judge.deleted", judge.project, name=judge.source.name)
    judge.delete()


def _take_turns(project: Project) -> None:
    Rules.objects.select_for_update(no_key=True).only("pk").get(project=project)


def _refuse_while_running(judge: Judge) -> None:
    _take_turns(judge.project)
    if judge.runs.filter(job__state__in=UNFINISHED).exists():
        raise Conflict(_("This judge is running. Wait for it, or cancel that run."))


def start_run(
    by: Membership | None,
    rules: Rules,
    judge: Judge,
    trial: bool = False,
    token_budget: int | None = None,
    search: str = "",
    only: list[int] | None = None,
) -> JudgeRun:
    """A rule for new traces starts runs `by` nobody, on `only` those traces."""
    _refuse_while_running(judge)
    step_scheme(rules.config)
    check_url(judge.base_url, "base_url")
    asking = model_to_dict(judge, ASKING) | {"prompt": judge.prompt or project_prompt(rules)}
    last = judge.runs.filter(trial=False).order_by("pk").last()
    # After a change back the stored labels are still the later version's, so this one is new.
    since = judge.runs.filter(pk__gte=last.pk if last else 0)
    same = since.filter(prompt=asking["prompt"], model=judge.model, version=rules.version).first()
    newest = judge.runs.aggregate(number=Max("prompt_version"))["number"] or 0
    params = _params(by, rules.project, trial, search) if by else {"traces": only}
    run = JudgeRun.objects.create(
        project=rules.project,
        judge=judge,
        job=start_job("judge", rules.project, by, params),
        version=rules.version,
        prompt_version=same.prompt_version if same else newest + 1,
        trial=trial,
        token_budget=token_budget,
        **asking,
    )
    audit.record(by, "judge.started", rules.project, name=judge.source.name, run=run.pk)
    return run


def _params(by: Membership, project: Project, trial: bool, search: str) -> dict[str, Any]:
    """A trial takes the same traces each time, and first those with a label to compare."""
    traces = narrow(by, project, Trace.objects.filter(project=project, total_steps__gt=0), search)
    if not trial:
        return {"search": search} if search else {}
    ordered = traces.alias(unlabeled=Q(final=None)).order_by("unlabeled", "draw")
    return {"traces": list(ordered.values_list("pk", flat=True)[:TRIAL_TRACES])}


def resume_run(by: Membership, run: JudgeRun, token_budget: int | None) -> JudgeRun:
    """Go on with the run's own prompt. The budget covers what it has used so far."""
    judge = run.judge
    _refuse_while_running(judge)
    if run.base_url != judge.base_url or judge.runs.filter(pk__gt=run.pk, trial=False).exists():
        raise Conflict(_("This judge has a newer run or another endpoint. Start a new run."))
    check_url(run.base_url, "base_url")
    run.job = start_job("judge", run.project, by, run.job.params)
    run.token_budget = token_budget
    run.save(update_fields=["job", "token_budget"])
    audit.record(by, "judge.resumed", run.project, name=judge.source.name, run=run.pk)
    return run


def set_suggestions(by: Membership, rules: Rules, source: str | None, blind_share: float) -> None:
    rules.suggestion_source = model_sources(rules.project).filter(name=source or "").first()
    if source and rules.suggestion_source is None:
        raise Invalid({"source": _("This project has no model source “%s”.") % source})
    rules.blind_share = blind_share
    rules.save(update_fields=["suggestion_source", "blind_share"])
    audit.record(by, "suggestions.changed", rules.project, source=source, blind_share=blind_share)


def check_panel(project: Project, names: list[str]) -> None:
    step_scheme(rules_of(project).config)
    known = panel_choices(project)
    if unknown := [name for name in names if name not in known]:
        raise Invalid(
            {"sources": _("This project has no judge or reward model “%s”.") % unknown[0]}
        )
    if not names and not panel_members(project).exists():
        raise Invalid({"sources": _("Run a judge or import a model's labels first.")})


def start_triage(by: Membership, project: Project, options: dict[str, Any]) -> Job:
    check_panel(project, wanted := options.get("sources") or [])
    _take_turns(project)
    if triage_jobs(project).filter(state__in=UNFINISHED).exists():
        raise Conflict(_("Triage is already running."))
    judges, scorers = members_named(project, wanted)
    params = TRIAGE_DEFAULTS | options
    params |= {"sources": [one.pk for one in judges], "reward_models": [one.pk for one in scorers]}
    audit.record(by, "triage.started", project, sources=wanted or [one.name for one in judges])
    return start_job("triage", project, by, params)


def uphold(by: Membership, score: PanelScore) -> None:
    """Keep a final label that the panel contradicts. It is not flagged again."""
    PanelScore.objects.filter(pk=score.pk).update(upheld=F("doubted"))
    audit.record(by, "triage.upheld", score.project, trace=score.trace.external_id)
