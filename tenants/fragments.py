"""Parts of a busy page that have few variants, and are rendered once for each."""

from collections.abc import Hashable
from functools import lru_cache

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language


def render_kept(template: str, **context: Hashable) -> SafeString:
    """The template sees nothing but `context`, which should hold nobody's text."""
    return _render(template, get_language(), **context)


@lru_cache(maxsize=512)
def _render(template: str, _language: str | None, **context: Hashable) -> SafeString:
    return mark_safe(render_to_string(template, context))
