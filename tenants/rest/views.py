"""The door of every REST route inside an organization."""

from contextlib import ExitStack
from typing import Any, ClassVar

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from tenants.admission import SAFE_METHODS, acting_as, admit, after_rollback, lacks_totp
from tenants.audit import record_download
from tenants.errors import Invalid
from tenants.models import Membership, Project, Token
from tenants.rest.idempotency import Once, Replay
from tenants.rest.problems import LengthRequired
from tenants.rest.unknown import unknown_fields
from tenants.roles import Roles
from tenants.selectors import get_membership


def is_chunked(request: Request) -> bool:
    return "Transfer-Encoding" in request.headers and not request.headers.get("Content-Length")


class OrgAPI(GenericAPIView):
    """Runs a handler in one tenant transaction, which an error rolls back.

    Handlers receive the address's own arguments; `org` and `slug` become `member` and `project`.
    """

    roles: ClassVar[Roles]
    write_roles: ClassVar[Roles | None] = None  # if they differ from `roles`
    reads: ClassVar[bool] = False  # its POST counts as reading, as starting an export does
    when_archived: ClassVar[bool] = False
    whole_org: ClassVar[bool] = False  # it shows more than a token limited to projects may read
    receives: ClassVar[bool] = False  # live traces: it takes send-only tokens, and bodies in chunks
    shown_once: ClassVar[tuple[str, ...]] = ()  # secret fields of its answer, never to be stored
    repeatable: ClassVar[tuple[str, ...]] = ()  # query parameters that may be given several times

    member: Membership
    project: Project

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        self._org_slug, self._slug = kwargs.pop("org"), kwargs.pop("slug", None)
        self._entered = False
        self._once = Once.of(request)
        self._error: Exception | None = None
        with ExitStack() as self._stack:
            response = super().dispatch(request, *args, **kwargs)
        if self._entered:
            after_rollback(self.member, self._error)
        return response

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.member = self._find_member(request)
        self._stack.enter_context(acting_as(self.member))
        self._entered = True
        changes = request.method not in SAFE_METHODS
        roles = self.write_roles if changes and self.write_roles else self.roles
        writes = changes and not self.reads
        project = admit(
            self.member, self._slug, roles, writes=writes, when_archived=self.when_archived
        )
        if project:
            self.project = project
        if self.whole_org and self.member.token and self.member.token.project_ids is not None:
            raise PermissionDenied("This token is limited to its projects.")
        if is_chunked(request) and not self.receives:
            # Django would take the body for empty, and a PATCH would succeed without effect.
            raise LengthRequired("Send the body with a Content-Length, not in chunks.")
        for name, values in request.query_params.lists():
            if len(set(values)) > 1 and name not in self.repeatable:
                raise Invalid({name: "Give this parameter only once."})
        if self._once:
            self._once.begin(self.member, project)

    def _find_member(self, request: Any) -> Membership:
        token = request.auth
        if not isinstance(token, Token):
            member = get_membership(request.user, self._org_slug)
            if lacks_totp(member):
                raise PermissionDenied("This organization requires two-step sign-in.")
            return member
        if token.member.org.slug != self._org_slug:
            raise Http404
        token.member.token = token
        return token.member

    def handle_exception(self, exc: Exception) -> Response:
        if self._entered:
            transaction.set_rollback(True)
        self._once, self._error = None, exc
        return exc.response if isinstance(exc, Replay) else super().handle_exception(exc)

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        if self._once and isinstance(response, Response) and response.status_code < 300:
            self._once.remember(response, self.shown_once)
        if self._entered and not self._error:
            record_download(self.member, getattr(self, "project", None), request, response)
        return super().finalize_response(request, response, *args, **kwargs)

    def forget_answer(self) -> None:
        """For a request that changes nothing: an `Idempotency-Key` then stores no copy."""
        self._once = None

    def valid(self, serializer: type[BaseSerializer], **options: Any) -> dict[str, Any]:
        """The request's body, or `data`, checked. A field that nobody knows is an error."""
        data = options.pop("data") if "data" in options else self.request.data
        body = serializer(data=data, context={"view": self}, **options)
        body.is_valid(raise_exception=True)
        if (unknown := set(unknown_fields(body, data))) and (unknown := unknown - self._echoed()):
            raise Invalid(dict.fromkeys(sorted(unknown), "There is no such field."))
        return dict(body.validated_data)

    def filters(self, serializer: type[BaseSerializer]) -> dict[str, Any]:
        """A list's query parameters, checked, apart from those of paging."""
        given = self.request.query_params.dict()
        own = {name: given[name] for name in given.keys() - {"cursor", "page_size"}}
        return self.valid(serializer, data=own)

    def _echoed(self) -> set[str]:
        """What a caller may send back unchanged: the fields of this route's own answers."""
        answer = self.serializer_class(context={"view": self}) if self.serializer_class else None
        return {"csrfmiddlewaretoken", *self.shown_once, *getattr(answer, "fields", ())}

    def listing(self, rows: QuerySet[Any]) -> Response:
        """One page of `rows` through `serializer_class`."""
        page = self.paginate_queryset(rows)
        return self.get_paginated_response(self.get_serializer(page, many=True).data)
