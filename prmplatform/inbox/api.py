from django.conf import settings
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from prmplatform.inbox.notices import notices_of
from prmplatform.inbox.preferences import change_preferences
from tenants.errors import Invalid
from tenants.inbox import mark_read
from tenants.models import Notice
from tenants.rest.pagination import NewestFirst
from tenants.rest.views import OrgAPI
from tenants.roles import ANYONE


class NoticeSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    project = serializers.CharField(source="project.slug", allow_null=True)
    kind = serializers.CharField()
    text = serializers.CharField()
    url = serializers.SerializerMethodField(help_text="The page where you can act on it.")
    created_at = serializers.DateTimeField()
    read_at = serializers.DateTimeField(allow_null=True)

    def get_url(self, notice: Notice) -> str:
        return f"{settings.PRM_BASE_URL}{notice.url}"


class InboxFilterSerializer(serializers.Serializer):
    unread = serializers.BooleanField(default=None, allow_null=True)


class MarkReadSerializer(serializers.Serializer):
    ids = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=2**62),
        max_length=1000,
        required=False,
    )
    up_to = serializers.IntegerField(
        min_value=0, max_value=2**62, required=False, help_text="Or this id and all before it."
    )


class MarkedReadSerializer(serializers.Serializer):
    changed = serializers.IntegerField()


class PreferencesSerializer(serializers.Serializer):
    time_zone = serializers.CharField(
        max_length=64, allow_blank=True, help_text="For pages. Blank: the organization's."
    )
    daily_email = serializers.BooleanField()


class Inbox(OrgAPI):
    roles = ANYONE
    serializer_class = NoticeSerializer
    pagination_class = NewestFirst

    @extend_schema(parameters=[InboxFilterSerializer], responses=NoticeSerializer(many=True))
    def get(self, request: Request) -> Response:
        notices, unread = notices_of(self.member), self.filters(InboxFilterSerializer)["unread"]
        return self.listing(notices if unread is None else notices.filter(read_at__isnull=unread))


class MarkRead(OrgAPI):
    roles = ANYONE

    @extend_schema(request=MarkReadSerializer, responses=MarkedReadSerializer)
    def post(self, request: Request) -> Response:
        body = self.valid(MarkReadSerializer)
        if ("ids" in body) == ("up_to" in body):
            raise Invalid({"ids": "Give either ids or up_to."})
        chosen = {"pk__in": body["ids"]} if "ids" in body else {"pk__lte": body["up_to"]}
        return Response({"changed": mark_read(notices_of(self.member).filter(**chosen))})


class Preferences(OrgAPI):
    roles = ANYONE
    serializer_class = PreferencesSerializer

    def get(self, request: Request) -> Response:
        return Response(self.get_serializer(self.member.user).data)

    def patch(self, request: Request) -> Response:
        change_preferences(self.member, **self.valid(PreferencesSerializer, partial=True))
        return self.get(request)
