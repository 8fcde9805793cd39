"""Pages show times in their reader's zone. Outside templates, a day is the organization's."""

from typing import Any

from django.template.backends import django
from django.utils import timezone


class Template(django.Template):
    def render(self, context: Any = None, request: Any = None) -> Any:
        member = getattr(request or (context or {}).get("request"), "member", None)
        with timezone.override(member.zone if member else timezone.get_current_timezone()):
            return super().render(context, request)


class Templates(django.DjangoTemplates):
    def get_template(self, template_name: str) -> Template:
        found: Any = super().get_template(template_name)
        return Template(found.template, self)
