"""Parts of a busy page that have few variants, and are made once for each."""

from collections.abc import Hashable
from functools import lru_cache

from django.template.loader import render_to_string
from django.urls import get_script_prefix, reverse
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language

_ANY_NUMBER = "987654321"


def render_kept(template: str, **context: Hashable) -> SafeString:
    """The template sees nothing but `context`, which stays in memory: give it no trace's text."""
    return _render(template, get_language(), **context)


@lru_cache(maxsize=512)
def _render(template: str, _language: str | None, **context: Hashable) -> SafeString:
    return mark_safe(render_to_string(template, context))


def address_of(name: str, *args: object) -> str:
    """As `reverse`. Addresses that differ only in their last number share the work."""
    prefix, parts = get_script_prefix(), list(map(str, args))
    if not args or type(args[-1]) is not int:
        return _reverse(prefix, name, *parts)
    before, _, after = _reverse(prefix, name, *parts[:-1], _ANY_NUMBER).rpartition(_ANY_NUMBER)
    return before + parts[-1] + after


@lru_cache(maxsize=2048)
def _reverse(_prefix: str, name: str, *args: str) -> str:
    return reverse(name, args=args)
