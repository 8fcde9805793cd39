"""The door of every page inside an organization."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.forms import BaseForm
from django.http import (
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    HttpResponseNotAllowed,
    QueryDict,
)
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django_htmx.middleware import HtmxDetails

from tenants.admission import SAFE_METHODS, acting_as, admit, after_rollback, lacks_totp
from tenants.audit import record_download
from tenants.errors import Invalid, Refused
from tenants.models import Membership, Organization, Project, User
from tenants.roles import Roles
from tenants.selectors import get_membership

View = Callable[..., HttpResponseBase]


class PageRequest(HttpRequest):
    """What `page` hands to a view. `project` is there when the address has a `slug`."""

    user: User
    org: Organization
    member: Membership
    project: Project
    htmx: HtmxDetails


def page(
    roles: Roles,
    methods: Sequence[str] = ("GET",),
    *,
    reads: bool = False,
    when_archived: bool = False,
) -> Callable[[View], View]:
    """Admit `roles`, and run the view in one tenant transaction, which an exception rolls back.

    `reads` marks a POST that counts as reading, such as starting an export.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def door(raw: HttpRequest, org: str, slug: str | None = None, **kwargs: Any) -> Any:
            request = cast(PageRequest, raw)
            if not raw.user.is_authenticated:
                return _ask_to_sign_in(request)
            request.member = get_membership(request.user, org)
            request.org = request.member.org
            if lacks_totp(request.member):
                return _ask_for_totp(request)
            writes = request.method not in SAFE_METHODS and not reads
            try:
                with acting_as(request.member):
                    project = admit(
                        request.member, slug, roles, writes=writes, when_archived=when_archived
                    )
                    if project:
                        request.project = project
                    if ("GET" if request.method == "HEAD" else request.method) not in methods:
                        return HttpResponseNotAllowed(methods)
                    response = view(request, **kwargs)
                    record_download(request.member, project, request, response)
                    return response
            except Refused as refusal:
                after_rollback(request.member, refusal)
                return _explain(request, refusal)

        return door

    return decorate


def _from_script(request: PageRequest) -> bool:
    return bool(request.htmx) or request.headers.get("X-Requested-With") == "fetch"


def _ask_to_sign_in(request: PageRequest) -> HttpResponse:
    # A script would follow a redirect and take the sign-in page for its answer.
    if _from_script(request):
        return HttpResponse(status=401)
    return redirect_to_login(request.get_full_path())


def _ask_for_totp(request: PageRequest) -> HttpResponse:
    if _from_script(request):
        return HttpResponse(status=401)
    text = _("%(org)s requires two-step sign-in. Set it up to continue.")
    messages.warning(request, text % {"org": request.org.name})
    return redirect("mfa_activate_totp")


def _explain(request: PageRequest, refusal: Refused) -> HttpResponse:
    """Show a refusal that the view did not place in a form."""
    back = request.headers.get("Referer", "")
    from_form = request.method == "POST" and not _from_script(request)
    if from_form and url_has_allowed_host_and_scheme(back, request.get_host()):
        messages.error(request, refusal.text)
        return redirect(back)
    return HttpResponse(refusal.text, "text/plain; charset=utf-8", refusal.status)


def to(request: PageRequest, name: str, **kwargs: Any) -> HttpResponse:
    """Redirect to a page of the request's project, or else of its organization."""
    if hasattr(request, "project"):
        kwargs["slug"] = request.project.slug
    return redirect(name, org=request.org.slug, **kwargs)


def posted(request: HttpRequest) -> QueryDict | None:
    """A form's data. Unlike `request.POST or None`, it binds a form with no box ticked."""
    return request.POST if request.method == "POST" else None


@contextmanager
def errors_in(form: BaseForm) -> Iterator[None]:
    """Shows a service's refusal beside the form's fields."""
    try:
        yield
    except Invalid as refusal:
        for name, text in refusal.errors.items():
            form.add_error(name if name in form.fields else None, text)
