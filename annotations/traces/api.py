from rest_framework.request import Request
from rest_framework.response import Response

from annotations.base_view import ProjectAPI
from annotations.traces.serializers import TraceDetailSerializer
from annotations.visibility import get_trace
from tenants.rest.media import LargeJSONRenderer
from tenants.roles import ANYONE


class TraceDetail(ProjectAPI):
    roles = ANYONE
    serializer_class = TraceDetailSerializer
    renderer_classes = (LargeJSONRenderer,)

    def get(self, request: Request, pk: int) -> Response:
        return Response(self.get_serializer(get_trace(self.member, self.project, pk)).data)
