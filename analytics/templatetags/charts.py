from django import template

from analytics import charts, tables

register = template.Library()
for shape in (charts.bars, charts.columns, charts.lines, tables.field_name):
    register.filter(shape)
