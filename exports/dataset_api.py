"""Reading named datasets over REST. A version is added by starting an export with its name."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from exports.api import ExportsAPI, ExportSerializer
from exports.versions import (
    changes_between,
    get_version,
    latest_versions,
    version_before,
    versions_of,
)
from tenants.errors import Conflict
from tenants.rest.pagination import NewestFirst


def _number(help_text: str) -> serializers.IntegerField:
    return serializers.IntegerField(
        required=False, min_value=1, max_value=2**31 - 1, help_text=help_text
    )


class DatasetVersionSerializer(serializers.Serializer):
    version = _number("By default the newest that has finished.")


class DatasetPairSerializer(serializers.Serializer):
    from_version = _number("By default the one before `to_version`.")
    to_version = _number("By default the newest that has finished.")


class DatasetChangesSerializer(serializers.Serializer):
    from_version = serializers.IntegerField()
    to_version = serializers.IntegerField()
    added = serializers.IntegerField(help_text="Like the next three, a count of traces.")
    removed = serializers.IntegerField()
    relabeled = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    sides = serializers.DictField(help_text="Counts for `train`, `validation` and `test`.")
    examples = serializers.DictField(help_text="The first trace ids of each kind of change.")
    settings = serializers.DictField(help_text="What differs, as [before, after].")


class Datasets(ExportsAPI):
    pagination_class = NewestFirst

    @extend_schema(operation_id="datasets_list", responses=ExportSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The newest finished version of each dataset."""
        return self.listing(latest_versions(self.member, self.project))


class DatasetDetail(ExportsAPI):
    @extend_schema(parameters=[DatasetVersionSerializer])
    def get(self, request: Request, name: str) -> Response:
        asked = DatasetVersionSerializer(data=request.query_params)
        asked.is_valid(raise_exception=True)
        export = get_version(self.member, self.project, name, asked.validated_data.get("version"))
        return Response(self.get_serializer(export).data)


class DatasetVersions(ExportsAPI):
    pagination_class = NewestFirst

    @extend_schema(operation_id="dataset_versions_list", responses=ExportSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        return self.listing(versions_of(self.member, self.project, name))


class DatasetChanges(ExportsAPI):
    @extend_schema(parameters=[DatasetPairSerializer], responses=DatasetChangesSerializer)
    def get(self, request: Request, name: str) -> Response:
        asked = DatasetPairSerializer(data=request.query_params)
        asked.is_valid(raise_exception=True)
        new = get_version(self.member, self.project, name, asked.validated_data.get("to_version"))
        if number := asked.validated_data.get("from_version"):
            return Response(
                changes_between(get_version(self.member, self.project, name, number), new)
            )
        if old := version_before(self.member, new):
            return Response(changes_between(old, new))
        raise Conflict(f"There is no version before version {new.version} to compare it with.")
