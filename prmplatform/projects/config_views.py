"""The configuration editor. Its state is the YAML text, which travels with each request."""

import difflib
import hashlib
from contextlib import suppress
from functools import partial
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRedirect

from annotations.display import render_trace
from annotations.display.code import render_diff
from annotations.display.stored import render_stored
from annotations.labeling.editor import editor_data
from annotations.models import SchemeVersion, Trace
from annotations.rules import locked_rules, rules_of
from annotations.schemes import ConfigError, parse_config
from prmplatform.projects.catalog import KINDS
from prmplatform.projects.config_form import ConfigForm
from prmplatform.projects.document import ConfigProblem, problems_in
from prmplatform.projects.effects import changes_from, effects_of
from prmplatform.projects.sample import SAMPLE
from prmplatform.projects.services import change_config
from tenants.pages import PageRequest, page
from tenants.paging import paginate
from tenants.roles import MANAGE


def _posted_text(request: PageRequest, current: SchemeVersion) -> str:
    text = request.POST.get("config", "").replace("\r\n", "\n")
    if request.POST.get("view") == "form":
        with suppress(ConfigError):
            form = ConfigForm(text, request.POST)
            return form.text_after(request.POST.get("do", ""), saved=current.config)
    return text


def _problems(current: SchemeVersion, text: str) -> list[ConfigProblem]:
    return problems_in(text, partial(changes_from, current))


def _preview(
    request: PageRequest, current: SchemeVersion, text: str, form: ConfigForm | None
) -> dict[str, Any]:
    if problems := _problems(current, text):
        fields = form.fields if form else {}
        labelled = [(p, form[p.place] if form and p.place in fields else None) for p in problems]
        return {"problems": labelled}
    config = parse_config(text)
    trace = (
        Trace.objects.filter(project=request.project).select_related("body").order_by("pk").first()
    )
    html = render_stored(request, trace, blind=True) if trace else render_trace(SAMPLE)
    controls = editor_data(config, trace.content if trace else SAMPLE)
    return {
        "ignored": config.ignored,
        "trace": trace,
        "trace_html": html,
        "editor": controls,
        "effects": effects_of(current, text),
    }


def _asked_version(request: PageRequest, current: SchemeVersion) -> SchemeVersion:
    number = request.GET.get("version", "")
    if not (number.isdecimal() and len(number) < 10):
        return current
    return get_object_or_404(request.project.versions, number=int(number))


def _form_of(text: str) -> ConfigForm | None:
    try:
        return ConfigForm(text)
    except ConfigError:
        return None


@page(MANAGE, ["GET", "POST"])
def editor(request: PageRequest) -> HttpResponse:
    action, _colon, confirmed = request.POST.get("do", "").partition(":")
    current = (locked_rules if action == "save" else rules_of)(request.project).version
    if request.method == "POST":
        text = _posted_text(request, current)
        view = action if action in ("form", "yaml") else request.POST.get("view")
        base = request.POST.get("base", "")
    else:
        text = _asked_version(request, current).text
        view, base = request.GET.get("view", "form"), str(current.number)
    problems = _problems(current, text)
    form = _form_of(text) if view == "form" else None
    if form:
        form.show(problems)
    shown = _preview(request, current, text, form)
    context = shown | {
        "text": text,
        "form": form,
        "kinds": KINDS,
        "current": current,
        "base": base,
        "unsaved": request.method == "POST" and text != current.text,
        "refused": problems and (action == "save" or (action == "form" and not form)),
    }
    if action == "save" and not problems:
        # A confirmation holds only for the text whose effects were shown.
        token = hashlib.sha256(f"{current.number}:{text}".encode()).hexdigest()
        if base != str(current.number) and text != current.text:
            overtaken = mark_safe(render_diff(_change(current.text, text)))
            context |= {"overtaken": overtaken, "base": str(current.number)}
        elif shown["effects"].needs_confirmation and confirmed != token:
            context["confirmation"] = token
        else:
            return _save(request, text, current, view)
    return render(request, "projects/config.html", context)


def _save(request: PageRequest, text: str, old: SchemeVersion, view: str | None) -> HttpResponse:
    version = change_config(request.member, request.project, text)
    if version == old:
        messages.info(request, _("Nothing has changed."))
    else:
        saved = _("Saved as version %(number)d. Labelers get it with their next trace.")
        messages.success(request, saved % {"number": version.number})
    url = request.path + ("?view=yaml" if view == "yaml" else "")
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)


@page(MANAGE, ["POST"], reads=True)
def preview(request: PageRequest) -> HttpResponse:
    current = rules_of(request.project).version
    text = _posted_text(request, current)
    form = _form_of(text) if request.POST.get("view") == "form" else None
    return render(request, "projects/preview.html", _preview(request, current, text, form))


@page(MANAGE)
def versions(request: PageRequest) -> HttpResponse:
    listed = request.project.versions.select_related("created_by__user")
    found = paginate(request, listed, 20, newest_first=True)
    before = listed.filter(number__in=[version.number - 1 for version in found.rows])
    texts = dict(before.values_list("number", "text"))
    changes = [
        (version, mark_safe(render_diff(_change(texts.get(version.number - 1, ""), version.text))))
        for version in found.rows
    ]
    context = {"page": found, "changes": changes, "current": rules_of(request.project).version}
    return render(request, "projects/versions.html", context)


def _change(old: str, new: str) -> str:
    lines = difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm="")
    return "\n".join(list(lines)[2:])  # without the two file names
