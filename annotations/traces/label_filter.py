"""Finding final labels by a label's value, whatever it was called when they were given."""

from collections import defaultdict

from django.db.models import Q, QuerySet

from annotations.models import Trace
from annotations.rules import rules_in


def final_has_label(traces: QuerySet[Trace], label: str) -> Q:
    """`traces` are of one project. An earlier value works too, so saved filters keep working."""
    wanted = Q(final__outcome=label)
    for rules in rules_in().filter(project_id__in=traces.order_by().values("project_id")[:1]):
        versions = defaultdict(list)
        for version_pk, values in rules.version.history.stored_as(label).items():
            versions[tuple(values)].append(version_pk)
        for stored, pks in versions.items():
            wanted |= Q(final__version_id__in=pks, final__labels__overlap=list(stored))
    return wanted
