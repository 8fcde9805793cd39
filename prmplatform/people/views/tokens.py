from datetime import timedelta

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.views.decorators.cache import never_cache

from prmplatform.people.forms import TokenForm
from tenants import shown_once
from tenants.pages import PageRequest, page, posted, to
from tenants.roles import ANYONE
from tenants.selectors import projects_of, tokens_of
from tenants.tokens import issue_token, revoke_token


@never_cache
@page(ANYONE, ["GET", "POST"])
def tokens(request: PageRequest) -> HttpResponse:
    member = request.member
    form = TokenForm(member, posted(request))
    if form.is_valid():
        given = form.cleaned_data
        expires_at = timezone.now() + timedelta(days=given["days"]) if given["days"] else None
        projects = given.get("projects") or None
        secret = issue_token(member, given["name"], given["read_only"], projects, expires_at)[1]
        shown_once.keep_for(request, request.path, secret)
        return to(request, "tokens")
    names = dict(projects_of(member).values_list("pk", "name"))
    rows = [
        (token, [names[pk] for pk in token.project_ids or () if pk in names])
        for token in tokens_of(member).order_by("-pk")
    ]
    context = {"tokens": rows, "form": form, "secret": shown_once.take(request)}
    return render(request, "people/tokens.html", context)


@page(ANYONE, ["POST"])
def revoke(request: PageRequest, pk: int) -> HttpResponse:
    revoke_token(request.member, get_object_or_404(tokens_of(request.member), pk=pk))
    return to(request, "tokens")
