"""Finding answers by a label's value, whatever it was called when they were given."""

from collections import defaultdict

from django.db.models import Q, QuerySet

from annotations.models import Rules, Trace
from annotations.rules import rules_in


def final_has_label(traces: QuerySet[Trace], label: str) -> Q:
    """`traces` are of one project."""
    rules = rules_in().filter(project_id__in=traces.order_by().values("project_id")[:1]).first()
    return has_label(rules, label, "final") if rules else Q(final__outcome=label)


def has_label(rules: Rules, label: str, revision: str) -> Q:
    """`revision` is the path to one. An earlier value works too, so saved filters keep working."""
    wanted = Q(**{f"{revision}__outcome": label})
    versions = defaultdict(list)
    for version_pk, values in rules.version.history.stored_as(label).items():
        versions[tuple(values)].append(version_pk)
    for stored, pks in versions.items():
        labeled = {f"{revision}__version_id__in": pks, f"{revision}__labels__overlap": list(stored)}
        wanted |= Q(**labeled)
    return wanted
