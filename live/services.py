"""Setting up live traces: a token for the agent, and the rules for what arrives."""

from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _

from annotations.models import Batch
from annotations.rules import lock_rules
from annotations.search.narrowing import check_line
from judges.models import Judge
from live.models import ArrivalRule
from live.selectors import arrival_rules
from tenants import audit
from tenants.errors import Conflict, Invalid
from tenants.models import Membership, Project, Token
from tenants.tokens import issue_token

MAX_RULES = 20
SETTINGS = ("search", "keep_share", "judges", "daily_tokens", "batch_id", "priority")


def issue_send_token(by: Membership, project: Project, name: str = "") -> tuple[Token, str]:
    name = name or _("Live traces for %s") % project.slug
    return issue_token(by, name[:100], projects=[project], send_only=True)


def save_rule(
    by: Membership, project: Project, rule: ArrivalRule | None, changes: dict[str, Any]
) -> ArrivalRule:
    """`changes` are among `SETTINGS`, and `position`, which counts from 1."""
    lock_rules(project)
    rule = rule or ArrivalRule(project=project, position=MAX_RULES)
    others = list(arrival_rules(project).filter(~Q(pk=rule.pk)))
    if len(others) >= MAX_RULES:
        raise Conflict(_("A project can have %s rules for new traces.") % MAX_RULES)
    for name, value in changes.items():
        setattr(rule, name, value)
    _check(by, project, rule, others)
    rule.saved_by, rule.problem = by, ""
    rule.save()
    others.insert(rule.position - 1, rule)
    _number(others)
    settings = {name: getattr(rule, name) for name in SETTINGS}
    audit.record(by, "arrival_rule.saved", project, rule=rule.pk, **settings)
    return rule


def _check(by: Membership, project: Project, rule: ArrivalRule, others: list[ArrivalRule]) -> None:
    check_line(by, project, rule.search)
    if any(other.search == rule.search for other in others):
        raise Invalid({"search": _("Another rule has the same filter. Change that rule instead.")})
    known = Judge.objects.filter(project=project).values_list("source__name", flat=True)
    if unknown := sorted(set(rule.judges) - set(known)):
        raise Invalid({"judges": _("This project has no judge “%s”.") % unknown[0]})
    if rule.judges and not rule.daily_tokens:
        raise Invalid({"daily_tokens": _("Say how many tokens each judge may use in a day.")})
    if rule.batch_id and not Batch.objects.filter(project=project, pk=rule.batch_id).exists():
        raise Invalid({"batch": _("This batch is not in the project.")})


def delete_rule(by: Membership, project: Project, rule: ArrivalRule) -> None:
    audit.record(by, "arrival_rule.deleted", project, rule=rule.pk, search=rule.search)
    rule.delete()
    _number(list(arrival_rules(project)))


def _number(rules: list[ArrivalRule]) -> None:
    for position, rule in enumerate(rules, 1):
        rule.position = position
    ArrivalRule.objects.bulk_update(rules, ["position"])
