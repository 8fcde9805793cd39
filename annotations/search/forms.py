from typing import Any

from django import forms
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from annotations.search.line import MAX_LENGTH, quote
from annotations.search.narrowing import VIEW, saved_views
from annotations.search.viewer import Viewer


class _WithViews(forms.TextInput):
    def __init__(self, views: list[str]) -> None:
        super().__init__({"list": "saved-views", "autocomplete": "off", "dir": "auto"})
        self.views = views

    def render(self, *args: Any, **kwargs: Any) -> SafeString:
        lines = ((f"{VIEW}:{quote(name)}",) for name in self.views)
        options = format_html_join("", '<option value="{}">', lines)
        box = super().render(*args, **kwargs)
        return format_html('{}<datalist id="saved-views">{}</datalist>', box, options)


def search_field(viewer: Viewer) -> forms.CharField:
    """The search line in another page's form. It offers the saved views."""
    return forms.CharField(
        label=_("Only traces that match"),
        help_text=_("A search as under Traces, such as model:v2 reward:0. Empty means all."),
        required=False,
        max_length=MAX_LENGTH,
        widget=_WithViews(list(saved_views(viewer))),
    )
