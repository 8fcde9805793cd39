from typing import Any

from django import template

from tenants.fragments import address_of

register = template.Library()


@register.simple_tag(takes_context=True)
def org_url(context: Any, name: str, /, *args: Any) -> str:
    return address_of(name, context["request"].org.slug, *args)


@register.simple_tag(takes_context=True)
def project_url(context: Any, name: str, /, *args: Any) -> str:
    return org_url(context, name, context["request"].project.slug, *args)
