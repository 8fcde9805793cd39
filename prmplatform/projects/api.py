from typing import Any, get_args

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.base_view import ProjectAPI
from annotations.models import Rules, SchemeVersion, Source
from annotations.progress import progress_of
from annotations.reopening import confirmation_field
from annotations.rules import rules_in, rules_of
from annotations.schemes import PRESETS
from annotations.schemes.changes import Action, Subject
from annotations.traces.serializers import CountsSerializer
from annotations.visibility import source_name
from prmplatform.projects import services
from prmplatform.projects.effects import effects_of
from prmplatform.projects.services import rename_project
from tenants.rest.views import OrgAPI
from tenants.roles import ANYONE, MANAGE, RESULTS
from tenants.selectors import projects_of
from tenants.stale import ExpectedField, refuse_if_changed


class ProjectChangeSerializer(serializers.ModelSerializer):
    name = serializers.CharField(max_length=200)
    config = serializers.CharField(
        max_length=200_000, trim_whitespace=False, required=False, help_text="YAML."
    )

    class Meta:
        model = Rules
        fields: tuple[str, ...] = ("name", "config", *services.RULE_FIELDS)


class ProjectPatchSerializer(ProjectChangeSerializer):
    expected = ExpectedField()
    reopen_released = confirmation_field()
    effects = serializers.ListField(read_only=True)  # so that an answer may be sent back

    class Meta(ProjectChangeSerializer.Meta):
        fields = (*ProjectChangeSerializer.Meta.fields, "expected", "reopen_released", "effects")


class NewProjectSerializer(ProjectChangeSerializer):
    slug = serializers.SlugField(max_length=50)
    preset = serializers.ChoiceField(list(PRESETS), required=False)
    members = serializers.ListField(child=serializers.EmailField(), default=list, max_length=1000)

    class Meta(ProjectChangeSerializer.Meta):
        fields = ("slug", "preset", "members", *ProjectChangeSerializer.Meta.fields)


class ProjectSerializer(serializers.ModelSerializer):
    slug = serializers.CharField(source="project.slug")
    name = serializers.CharField(source="project.name")
    archived_at = serializers.DateTimeField(source="project.archived_at", allow_null=True)
    config = serializers.CharField(source="version.text")
    scheme_version = serializers.IntegerField(source="version.number")
    ignored = serializers.ListField(
        source="config.ignored",
        child=serializers.CharField(),
        help_text="Keys of the configuration that mean nothing here.",
    )
    traces = serializers.SerializerMethodField()

    class Meta:
        model = Rules
        fields: tuple[str, ...] = (
            *("slug", "name", "archived_at", "config", "scheme_version", "ignored", "traces"),
            *services.RULE_FIELDS,
        )

    @extend_schema_field(CountsSerializer(allow_null=True))
    def get_traces(self, rules: Rules) -> dict[str, int] | None:
        if self.context["view"].member.role not in RESULTS:
            return None
        return progress_of(rules.project, self.context["view"].member).summary


class VersionSerializer(serializers.ModelSerializer):
    config = serializers.CharField(source="text")

    class Meta:
        model = SchemeVersion
        fields = ("number", "config", "created_at")


class ConfigTextSerializer(serializers.Serializer):
    config = serializers.CharField(max_length=200_000, trim_whitespace=False, help_text="YAML.")


class EffectSerializer(serializers.Serializer):
    subject = serializers.CharField(source="change.subject", help_text=", ".join(get_args(Subject)))
    scheme = serializers.CharField(source="change.scheme")
    name = serializers.CharField(source="change.name")
    action = serializers.CharField(source="change.action", help_text=", ".join(get_args(Action)))
    to = serializers.CharField(source="change.to", help_text="The new name, score, mode or size.")
    carried = serializers.BooleanField(
        source="change.carried", help_text="Whether earlier answers follow the change."
    )
    guessed = serializers.BooleanField(
        source="change.guessed", help_text="Taken for a rename by its place alone."
    )
    answers = serializers.IntegerField()
    message = serializers.CharField()


class EffectsSerializer(serializers.Serializer):
    effects = EffectSerializer(source="items", many=True)
    needs_confirmation = serializers.BooleanField(
        help_text="Whether the editor would ask before it saves this."
    )
    counted_all = serializers.BooleanField(
        help_text="False in a very large project, where `answers` is a lower bound."
    )


class ChangedProjectSerializer(ProjectSerializer):
    effects = EffectSerializer(
        many=True, read_only=True, help_text="What the new `config` did to the existing answers."
    )

    class Meta(ProjectSerializer.Meta):
        fields = (*ProjectSerializer.Meta.fields, "effects")


class SourceSerializer(serializers.ModelSerializer):
    name = serializers.SerializerMethodField()

    class Meta:
        model = Source
        fields = ("name", "kind")

    def get_name(self, source: Source) -> str:
        view: Any = self.context["view"]
        return source_name(view.member, view.rules, source)


class Projects(OrgAPI):
    roles, write_roles = ANYONE, MANAGE
    serializer_class = ProjectSerializer

    @extend_schema(operation_id="projects_list", responses=ProjectSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(rules_in().filter(project__in=projects_of(self.member)))

    @extend_schema(request=NewProjectSerializer, responses={201: ProjectSerializer})
    def post(self, request: Request) -> Response:
        project = services.create_project(self.member, **self.valid(NewProjectSerializer))
        return Response(self.get_serializer(rules_of(project)).data, status=201)


class ProjectDetail(ProjectAPI):
    roles, write_roles = ANYONE, MANAGE
    serializer_class = ProjectSerializer

    def get(self, request: Request) -> Response:
        return Response(self.get_serializer(self.rules).data)

    @extend_schema(request=ProjectPatchSerializer, responses=ChangedProjectSerializer)
    def patch(self, request: Request) -> Response:
        """A new `config` makes a new version. New rules apply to the existing traces too."""
        body = self.valid(ProjectPatchSerializer, partial=True)
        current, version = services.locked_settings(self.project), rules_of(self.project).version
        current |= {"config": version.text, "scheme_version": version.number}
        refuse_if_changed(current, body.pop("expected", {}))
        if "name" in body:
            rename_project(self.member, self.project, body.pop("name"))
        effects = []
        if "config" in body:
            text = services.checked(body.pop("config"), version)
            effects = effects_of(version, text).items
            services.change_config(self.member, self.project, text)
        services.change_rules(self.member, self.project, **body)
        changed = self.get(request).data
        return Response(changed | {"effects": EffectSerializer(effects, many=True).data})


class ConfigEffects(ProjectAPI):
    roles, reads = MANAGE, True
    serializer_class = EffectsSerializer

    @extend_schema(request=ConfigTextSerializer)
    def post(self, request: Request) -> Response:
        """What saving this `config` would do to the existing answers. Nothing is saved."""
        version = self.rules.version
        text = services.checked(self.valid(ConfigTextSerializer)["config"], version)
        return Response(self.get_serializer(effects_of(version, text)).data)


class Versions(ProjectAPI):
    roles = ANYONE
    serializer_class = VersionSerializer

    @extend_schema(responses=VersionSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(SchemeVersion.objects.filter(project=self.project))


class Sources(ProjectAPI):
    roles = RESULTS
    serializer_class = SourceSerializer

    @extend_schema(responses=SourceSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(Source.objects.filter(project=self.project))
