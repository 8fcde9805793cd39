from functools import cached_property

from annotations.models import Rules
from annotations.rules import rules_of
from tenants.rest.views import OrgAPI


class ProjectAPI(OrgAPI):
    """A route below a project, with the project's rules at hand."""

    @cached_property
    def rules(self) -> Rules:
        return rules_of(self.project)
