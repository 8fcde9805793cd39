from decimal import Decimal

from django import template
from django.template.defaultfilters import floatformat

from annotations.display.text import reveal
from annotations.models import Revision, Rules
from annotations.models.reading import Reading

register = template.Library()
register.filter("reveal", reveal)


@register.filter
def read_under(revision: Revision, rules: Rules) -> Reading:
    return rules.read(revision)


@register.filter
def piece_rate(amount: Decimal) -> str:
    """Money with two decimals, and with more only where it has more."""
    return str(floatformat(amount, "2g" if amount == round(amount, 2) else "4g"))
