from dataclasses import dataclass
from functools import cached_property

from annotations.models import Kind, Rules, Source
from annotations.rules import rules_of
from annotations.visibility import source_name
from tenants.models import Membership, Project
from tenants.roles import BROWSE, Role, Roles


@dataclass
class Viewer:
    """Who searches, and where. A filter answers questions, so it needs the right to the answer."""

    member: Membership
    project: Project

    @cached_property
    def rules(self) -> Rules:
        return rules_of(self.project)

    def may(self, roles: Roles, ground_truth: bool = False) -> bool:
        """With `ground_truth`, labelers may too in a project that shows it to them."""
        if ground_truth and self.member.role == Role.LABELER:
            return self.rules.show_ground_truth
        return self.member.role in roles

    @property
    def sees_rewards(self) -> bool:
        return self.may(BROWSE, ground_truth=True)

    @cached_property
    def sources(self) -> list[tuple[str, Source]]:
        """Under the names by which this person knows them."""
        found = Source.objects.filter(project=self.project).exclude(kind=Kind.CONSENSUS)
        return [(source_name(self.member, self.rules, s), s) for s in found.order_by("name", "pk")]
