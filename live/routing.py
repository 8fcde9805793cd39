"""Applying a project's rules to the traces that have just been stored."""

import hashlib
from collections.abc import Sequence

from annotations.models import Rules, Trace
from annotations.released import lock_unsealed
from annotations.search.index import reindex
from annotations.search.narrowing import VIEW, narrow, terms_in
from annotations.traces.removal import delete_traces
from annotations.work.cursor import rewind_for
from live.grouping import Group
from live.models import ArrivalRule, Outcome
from live.selectors import arrival_rules
from tenants.errors import Invalid

NOT_IN_SHARE = "A rule keeps only %s of the traces that match it."


def follow_rules(rules: Rules, groups: Sequence[Group]) -> None:
    """A trace that has grown keeps the rule that it had."""
    left = {}
    for group in groups:
        first = group.arrivals[0]
        for arrival in group.arrivals:
            arrival.rule_id = first.rule_id
        if first.trace_id and not first.rule_id:
            left[first.trace_id] = group
    listed = list(arrival_rules(rules.project)) if left else []
    if any(term.key in ("", VIEW) for rule in listed for term in terms_in(rule.search)):
        reindex(rules.project, list(left))
    for rule in listed:
        _apply(rules, rule, {pk: left.pop(pk) for pk in _matching(rules, rule, list(left))})


def _matching(rules: Rules, rule: ArrivalRule, pks: list[int]) -> list[int]:
    """A filter can stop working, as when the batch or the label that it names is gone."""
    try:
        traces = narrow(rule.saved_by, rules.project, Trace.objects.filter(pk__in=pks), rule.search)
        found, problem = list(traces.values_list("pk", flat=True)), ""
    except Invalid as refusal:
        found, problem = [], refusal.text
    if problem != rule.problem:
        ArrivalRule.objects.filter(pk=rule.pk).update(problem=problem)
    return found


def _apply(rules: Rules, rule: ArrivalRule, groups: dict[int, Group]) -> None:
    kept = {pk for pk, group in groups.items() if group.stored or _lot(group) < rule.keep_share}
    for pk, group in groups.items():
        for arrival in group.arrivals:
            arrival.rule_id = rule.pk
            if pk not in kept:
                arrival.outcome, arrival.trace_id = Outcome.NOT_KEPT, None
                arrival.notes = [NOT_IN_SHARE % rule.keep_percent]
    delete_traces(list(groups.keys() - kept))
    if kept and rule.batch_id and lock_unsealed([rule.batch_id]):
        Trace.objects.filter(pk__in=kept, batch=None).update(batch=rule.batch_id)
    if kept and rule.priority is not None:
        Trace.objects.filter(pk__in=kept, priority=0).update(priority=rule.priority)
        rewind_for(rules.project_id, list(kept))


def _lot(group: Group) -> float:
    """From 0 to 1, and the same for all turns of a conversation."""
    first = group.arrivals[0]
    digest = hashlib.sha256((first.conversation or first.external_id).encode()).digest()
    return int.from_bytes(digest[:6]) / 2**48
