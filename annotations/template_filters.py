from django import template

from annotations.display.text import reveal
from annotations.models import Revision, Rules
from annotations.models.reading import Reading

register = template.Library()
register.filter("reveal", reveal)


@register.filter
def read_under(revision: Revision, rules: Rules) -> Reading:
    return rules.read(revision)
