"""The links of the top bar and the project tabs, each for the roles that may follow it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from prmplatform.dashboards.waiting import Waiting, waiting_in
from prmplatform.inbox.notices import unread_badge
from tenants.roles import ANYONE, BROWSE, LABEL, MANAGE, OWN, RESULTS, REVIEW, Roles
from tenants.selectors import memberships_of

Entries = list[tuple[Any, str, Roles]]

ORG_LINKS: Entries = [
    (_("Projects"), "org-home", ANYONE),
    (_("Inbox"), "inbox", ANYONE),
    (_("People"), "members", MANAGE),
    (_("Teams"), "teams", MANAGE),
    (_("Timesheet"), "timesheet", LABEL),
    (_("Audit log"), "audit", OWN),
    (_("Webhooks"), "webhooks", MANAGE),
    (_("Settings"), "org-settings", OWN),
]
PROJECT_GROUPS: list[tuple[Any, Entries]] = [
    ("", [(_("Overview"), "project", ANYONE)]),
    (
        _("Work"),
        [
            (_("Label"), "label", LABEL),
            (_("Review"), "reviews", REVIEW),
            (_("Disputes"), "disputes", REVIEW),
            (_("Questions"), "questions", MANAGE),
        ],
    ),
    (_("Data"), [(_("Traces"), "traces", BROWSE), (_("Import"), "imports", MANAGE)]),
    (
        _("Check"),
        [
            (_("Quality"), "quality", MANAGE),
            (_("Judges"), "judges", MANAGE),
            (_("Reward models"), "reward-models", MANAGE),
        ],
    ),
    (
        _("Deliver"),
        [
            (_("Deliveries"), "deliveries", RESULTS),
            (_("Reports"), "reports", RESULTS),
            (_("Exports"), "exports", RESULTS),
        ],
    ),
    (
        _("Manage"),
        [(_("People"), "project-people", MANAGE), (_("Settings"), "project-settings", MANAGE)],
    ),
]
PROJECT_TABS: Entries = [entry for _title, entries in PROJECT_GROUPS for entry in entries]
MOST_UNGROUPED = 5
ACCOUNT_LINKS = [
    (_("Password"), "account_change_password"),
    (_("Two-step sign-in"), "mfa_index"),
    (_("API reference"), "api-docs"),
]


@dataclass
class Link:
    label: Any
    url: str
    active: bool = False
    name: str = ""  # of its route
    waiting: Waiting | None = None


@dataclass
class Group:
    title: Any
    links: list[Link]


class Navigation:
    """Nothing is worked out until a template asks, so fragments do not pay for it."""

    def __init__(self, request: Any) -> None:
        self.request = request
        self.member = getattr(request, "member", None)

    @cached_property
    def orgs(self) -> list[Link]:
        if not self.request.user.is_authenticated:
            return []
        return [
            Link(m.org.name, reverse("org-home", args=[m.org.slug]), m == self.member)
            for m in memberships_of(self.request.user).order_by("org__name")
        ]

    @cached_property
    def org_links(self) -> list[Link]:
        return self._links(ORG_LINKS)

    @cached_property
    def unread(self) -> str:
        return unread_badge(self.member) if self.member else ""

    @cached_property
    def project_tabs(self) -> list[Link]:
        project = getattr(self.request, "project", None)
        return self._links(PROJECT_TABS, project.slug) if project else []

    @cached_property
    def project_groups(self) -> list[Group]:
        """The tabs by job, each with a count of what waits there for this person."""
        tabs = {link.name: link for link in self.project_tabs}
        if not tabs:
            return []
        for name, waiting in waiting_in(self.request.member, self.request.project).items():
            tabs[name].waiting = waiting
        if len(tabs) <= MOST_UNGROUPED:
            return [Group("", self.project_tabs)]
        groups = (
            Group(title, [tabs[name] for _label, name, _roles in entries if name in tabs])
            for title, entries in PROJECT_GROUPS
        )
        return [group for group in groups if group.links]

    @cached_property
    def account_links(self) -> list[Link]:
        own = [
            (_("Time zone and e-mail"), "preferences", ANYONE),
            (_("API tokens"), "tokens", ANYONE),
        ]
        return self._links(own) + [Link(label, reverse(name)) for label, name in ACCOUNT_LINKS]

    def _links(self, entries: Entries, *args: str) -> list[Link]:
        if not self.member:
            return []
        links = [
            Link(label, reverse(name, args=[self.member.org.slug, *args]), name=name)
            for label, name, roles in entries
            if self.member.role in roles
        ]
        if here := [link for link in links if self.request.path.startswith(link.url)]:
            max(here, key=lambda link: len(link.url)).active = True
        return links


def navigation(request: HttpRequest) -> dict[str, Navigation]:
    return {"nav": Navigation(request)}
