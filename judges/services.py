"""Setting judges up, and starting their runs and triage."""

from typing import Any

from django.conf import settings
from django.db.models import F, Q, QuerySet
from django.forms.models import model_to_dict
from django.utils.translation import gettext as _

from annotations.models import Kind, Rules, Trace
from annotations.models.labels import PANELS, TARGET_PANEL
from annotations.revisions import get_source
from annotations.rules import lock_rules, rules_of
from annotations.search.narrowing import narrow
from jobs.models import UNFINISHED, Job
from jobs.services import start_job
from judges.models import Judge, JudgeRun, PanelScore
from judges.providers import OTHER, PROVIDERS
from judges.selectors import (
    members_named,
    model_sources,
    panel_choices,
    panel_members,
    project_prompt,
    step_scheme,
    triage_jobs,
)
from judges.versions import TRIAL_TRACES as TRIAL_TRACES
from judges.versions import (
    current_version,
    labeled_sample,
    last_run_of,
    next_version,
    prompt_of,
    trial_sample,
)
from tenants import audit
from tenants.errors import Conflict, Invalid
from tenants.models import Membership, Project
from tenants.outbound import check_url
from tenants.secrets import encrypt

ASKING = (
    *("base_url", "model", "prompt", "temperature", "structured"),
    *("reply_tokens", "context_tokens", "provider", "input_price", "output_price"),
)
TRIAGE_DEFAULTS = {"audit_share": 0.1, "doubt_confidence": 0.9, "prioritize": True}


def save_judge(by: Membership, rules: Rules, judge: Judge | None, changes: dict[str, Any]) -> Judge:
    """A new judge takes a `name`. An `api_key` of None keeps the stored one, and "" removes it."""
    project, changes = rules.project, dict(changes)
    name, key = changes.pop("name", None), changes.pop("api_key", None)
    if judge is None:
        changes = {"base_url": ""} | PROVIDERS[changes.get("provider", OTHER)].settings | changes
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
    _check_settings(judge)
    if key and not (key.isascii() and key.isprintable()):
        raise Invalid({"api_key": _("A key is one line of ASCII characters.")})
    if key is not None:
        judge.encrypted_key = encrypt(key) if key else ""
    judge.source = get_source(project, Kind.MODEL, name or judge.source.name)
    judge.save()
    audit.record(by, "judge.saved", project, name=judge.source.name, model=judge.model)
    return judge


def _check_settings(judge: Judge) -> None:
    if judge.context_tokens and judge.context_tokens <= judge.reply_tokens:
        raise Invalid({"reply_tokens": _("This must be smaller than the context size.")})
    if judge.structured and not PROVIDERS[judge.provider].takes_schema:
        raise Invalid({"structured": _("This provider ignores a JSON schema. Turn this off.")})
    if judge.provider == "ollama" and not judge.context_tokens:
        raise Invalid({"context_tokens": _("Give it: Ollama shortens prompts that do not fit.")})
    if (judge.input_price is None) != (judge.output_price is None):
        missing = "input_price" if judge.input_price is None else "output_price"
        raise Invalid({missing: _("Give both prices, or neither.")})


def _new_judge(rules: Rules, name: str) -> Judge:
    step_scheme(rules.config)
    lock_rules(rules.project)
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


def _refuse_while_running(judge: Judge) -> None:
    lock_rules(judge.project)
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
    labeled: bool = False,
) -> JudgeRun:
    """A rule for new traces starts runs `by` nobody, on `only` those traces.

    `labeled` makes it a trial on the traces with a final label, to compare versions on.
    """
    _refuse_while_running(judge)
    step_scheme(rules.config)
    check_url(judge.base_url, "base_url")
    params = _params(by, rules.project, trial, labeled, search) if by else {"traces": only}
    run = JudgeRun.objects.create(
        project=rules.project,
        judge=judge,
        job=start_job("judge", rules.project, by, params),
        version=rules.version,
        prompt_version=current_version(rules, judge) or next_version(judge),
        trial=trial or labeled,
        labeled=labeled,
        token_budget=token_budget,
        **model_to_dict(judge, ASKING) | {"prompt": prompt_of(rules, judge)},
    )
    audit.record(by, "judge.started", rules.project, name=judge.source.name, run=run.pk)
    return run


def traces_to_judge(
    by: Membership, project: Project, search: str, labeled: bool = False, trial: bool = False
) -> QuerySet[Trace]:
    traces = narrow(by, project, Trace.objects.filter(project=project, total_steps__gt=0), search)
    if not (labeled or trial):
        return traces
    return Trace.objects.filter(pk__in=(labeled_sample if labeled else trial_sample)(traces))


def _params(
    by: Membership, project: Project, trial: bool, labeled: bool, search: str
) -> dict[str, Any]:
    traces = traces_to_judge(by, project, search, labeled, trial)
    if not (labeled or trial):
        return {"search": search} if search else {}
    pks = list(traces.values_list("pk", flat=True))
    if labeled and not pks:
        raise Invalid({"search": _("No matching trace has a final label or a reference yet.")})
    return {"traces": pks}


def use_version(by: Membership, rules: Rules, judge: Judge, number: int) -> JudgeRun:
    """Make a version's prompt and labels the judge's again. The endpoint is not asked."""
    _refuse_while_running(judge)
    last = last_run_of(judge, number)
    asking = model_to_dict(last, ASKING)
    # Another endpoint's model would mean nothing here, and its key is gone.
    has_other_model = last.base_url == judge.base_url and last.model != judge.model
    changes = asking if has_other_model else {"prompt": last.prompt}
    save_judge(by, rules, judge, {k: v for k, v in changes.items() if k != "base_url"})
    run = JudgeRun.objects.create(
        project=rules.project,
        judge=judge,
        job=start_job("judge", rules.project, by, {}),
        version=last.version,
        prompt_version=number,
        trial=False,
        reuse_only=True,
        **asking,
    )
    audit.record(by, "judge.version_used", rules.project, name=judge.source.name, version=number)
    return run


def resume_run(by: Membership, run: JudgeRun, token_budget: int | None) -> JudgeRun:
    """Go on with the run's own prompt. The budget covers what it has used so far."""
    judge = run.judge
    _refuse_while_running(judge)
    if run.base_url != judge.base_url or judge.runs.filter(pk__gt=run.pk, trial=False).exists():
        raise Conflict(_("This judge has a newer run or another endpoint. Start a new run."))
    if not run.reuse_only:
        check_url(run.base_url, "base_url")
    run.job = start_job("judge", run.project, by, run.job.params)
    run.token_budget = token_budget
    run.save(update_fields=["job", "token_budget"])
    audit.record(by, "judge.resumed", run.project, name=judge.source.name, run=run.pk)
    return run


def set_suggestions(by: Membership, rules: Rules, source: str | None, blind_share: float) -> None:
    if source == TARGET_PANEL:
        text = _("People audit this panel, so they must not see its labels. Choose a judge.")
        raise Invalid({"source": text})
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
    lock_rules(project)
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
