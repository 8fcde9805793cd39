from functools import cached_property
from typing import Any

from rest_framework import serializers

from annotations.models import Rules
from annotations.rules import rules_of
from tenants.rest.views import OrgAPI


class ProjectAPI(OrgAPI):
    """A route below a project, with the project's rules at hand."""

    @cached_property
    def rules(self) -> Rules:
        return rules_of(self.project)


class AnswerField(serializers.DictField):
    """Its source is a revision, and its serializer belongs to a `ProjectAPI`."""

    def __init__(self, **options: Any) -> None:
        text = "The answer in the names and scores of the configuration that is in use."
        super().__init__(read_only=True, help_text=text, **options)

    def to_representation(self, value: Any) -> dict[str, Any]:
        return dict(self.context["view"].rules.read(value).content)
