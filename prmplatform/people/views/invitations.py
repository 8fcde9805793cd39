"""Sending invitations, and the page that their links open."""

from typing import Any

from allauth.account.utils import perform_login
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from prmplatform.people.forms import InviteForm, SignUpForm
from prmplatform.people.invitees import read_invitees, text_of
from prmplatform.people.services import invitations
from tenants import shown_once
from tenants.errors import Refused
from tenants.fields import printable
from tenants.forms import explained_in
from tenants.mail import sends_mail
from tenants.models import User
from tenants.pages import PageRequest, page, posted, to
from tenants.roles import MANAGE
from tenants.selectors import invitations_of, projects_of


@never_cache
@page(MANAGE, ["GET", "POST"])
def invite(request: PageRequest) -> HttpResponse:
    by = request.member
    if links := shown_once.take(request):
        return _show_links(request, links)
    chosen = projects_of(by).filter(slug=printable(request.GET.get("project", "")))
    form = InviteForm(by, posted(request), request.FILES or None, initial={"projects": chosen})
    if form.is_valid():
        given = form.cleaned_data
        into = {name: given.get(name, ()) for name in ("teams", "projects")}
        with explained_in(form):
            if given["uses"]:
                sent = [invitations.open_link(by, given["role"], given["uses"], **into)]
            else:
                file = given["file"]
                people = (
                    read_invitees(text_of(file), "file") if file else read_invitees(given["people"])
                )
                sent = invitations.invite(by, people, given["role"], **into)
            shown_once.keep_for(request, request.path, {s.invitation.pk: s.url for s in sent})
            return to(request, "invite")
    return render(request, "people/invite.html", {"form": form})


def _show_links(request: PageRequest, links: dict[str, str]) -> HttpResponse:
    made = invitations_of(request.member).filter(pk__in=links).order_by("pk")
    context = {
        "sent": [invitations.Sent(invitation, links[str(invitation.pk)]) for invitation in made],
        "mailed": sends_mail(),
        "failed": sum(invitation.mail_failed for invitation in made),
    }
    return render(request, "people/invited.html", context)


@page(MANAGE, ["POST"])
def revoke(request: PageRequest, pk: int) -> HttpResponse:
    invitations.revoke(request.member, get_object_or_404(invitations_of(request.member), pk=pk))
    return to(request, "members")


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def join(request: Any, secret: str) -> HttpResponse:
    invitation = invitations.find_invitation(secret)
    if invitation is None:
        return render(request, "people/join.html", status=404)
    home = reverse("org-home", args=[invitation.org.slug])
    context: dict[str, Any] = {"invitation": invitation}
    if request.user.is_authenticated:
        context["is_theirs"] = invitation.email in ("", request.user.email)
        if request.method == "POST":
            try:
                invitations.accept(invitation, request.user)
                return redirect(home)
            except Refused as refusal:
                context["problem"] = refusal.detail
    elif not User.objects.filter(email=invitation.email).exists():
        initial = {"email": invitation.email, "name": invitation.name}
        form = context["form"] = SignUpForm(posted(request), initial=initial)
        form.fields["email"].disabled = bool(invitation.email)
        if form.is_valid():
            with explained_in(form):
                user = invitations.sign_up(invitation, **form.cleaned_data)
                signed_in: HttpResponse = perform_login(request, user, redirect_url=home)
                return signed_in
    return render(request, "people/join.html", context)
