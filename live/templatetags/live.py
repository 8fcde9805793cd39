from typing import Any

from django import template

from live.connecting import variables
from live.selectors import arrivals_of
from tenants import shown_once

register = template.Library()


@register.inclusion_tag("live/connect.html", takes_context=True)
def live_traces(context: template.Context) -> dict[str, Any]:
    """The Import page's section on connecting an agent."""
    request = context["request"]
    secret = shown_once.take(request)
    return {
        "request": request,
        "has_token": bool(secret),
        "variables": variables(request, request.project, secret or "TOKEN"),
        "arrivals": arrivals_of(request.project).order_by("-pk")[:5],
    }
