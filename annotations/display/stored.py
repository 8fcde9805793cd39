"""A stored trace, drawn with the rights of the person who asks."""

from django.core.files.storage import default_storage
from django.http import FileResponse, Http404
from django.utils.safestring import SafeString

from annotations.display.layout import Layout
from annotations.display.render import Renderer
from annotations.models import Rules, Trace
from annotations.rules import rules_of
from annotations.visibility import get_trace, is_blind
from tenants.fragments import address_of
from tenants.models import Membership, Project
from tenants.pages import PageRequest


def renderer_for(
    request: PageRequest, trace: Trace, rules: Rules | None = None, *, blind: bool = False
) -> Renderer:
    blind = blind or is_blind(request.member, trace)
    ground_truth = not blind or (rules or rules_of(request.project)).show_ground_truth
    base_url = address_of("trace", request.org.slug, request.project.slug, trace.pk)
    return Renderer(Layout(trace.content, ground_truth, metadata=not blind), base_url)


def render_stored(
    request: PageRequest, trace: Trace, rules: Rules | None = None, *, blind: bool = False
) -> SafeString:
    """`blind` shows anyone what a labeler sees. Passing `rules` saves a query."""
    return renderer_for(request, trace, rules, blind=blind).trace()


def image_response(member: Membership, project: Project, pk: int, sha256: str) -> FileResponse:
    """Traces share a project's images, so the one asked for must be in this very trace."""
    image = Layout(get_trace(member, project, pk).content).image(sha256)
    if image is None:
        raise Http404
    try:
        file = default_storage.open(project.path("images", image.sha256))
    except FileNotFoundError:
        raise Http404 from None
    headers = {"Cache-Control": "private, max-age=3600"}
    return FileResponse(file, content_type=image.media_type, headers=headers)
