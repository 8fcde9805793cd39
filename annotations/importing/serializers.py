from typing import Any

from rest_framework import serializers

from annotations.importing.answers import MAX_SOURCE_NAME
from annotations.importing.preview import TracePreview
from annotations.importing.services import LABEL_KINDS
from jobs.api import JobSerializer
from jobs.models import Job
from traceformats.registry import FORMATS
from traceformats.trace import to_json


class ReadingSerializer(serializers.Serializer):
    format = serializers.ChoiceField(
        list(FORMATS),
        required=False,
        allow_blank=True,
        allow_null=True,
        help_text="Detected from the content unless it is given.",
    )
    options = serializers.JSONField(
        required=False,
        allow_null=True,
        help_text='The mapping, such as {"runs_key": "runs", "steps_key": "result.moves"}.',
    )
    use_saved_mapping = serializers.BooleanField(
        required=False,
        allow_null=True,
        help_text="Without `options`, the project's saved mapping is used unless this is false.",
    )
    replace = serializers.BooleanField(
        default=False,
        help_text="Replace stored traces that now read differently, if nobody has worked on them.",
    )


class TraceFilesSerializer(ReadingSerializer):
    file = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True),
        allow_empty=False,
        help_text="JSON, JSON Lines, CSV or Parquet; also as .gz, .zst or zip. It may be repeated.",
    )


class RecordField(serializers.JSONField):
    """Left as it came: the import judges each record, so that one bad one loses no others."""

    def to_internal_value(self, data: Any) -> Any:
        return data


class PushedTracesSerializer(ReadingSerializer):
    traces = serializers.ListField(
        child=RecordField(allow_null=True),
        allow_empty=False,
        help_text="Records in any format. A problem's `line` is the place in this list, from 1.",
    )


class LabelFileSerializer(serializers.Serializer):
    file = serializers.FileField(allow_empty_file=True)
    source = serializers.CharField(  # type: ignore[assignment]
        max_length=MAX_SOURCE_NAME,
        default="",
        allow_blank=True,
        help_text="Who gave the labels. An export with several sources keeps its own.",
    )
    kind = serializers.ChoiceField(LABEL_KINDS, default="", allow_blank=True)


def _mapping(help_text: str) -> serializers.DictField:
    return serializers.DictField(child=serializers.CharField(), help_text=help_text)


class SavedMappingSerializer(serializers.Serializer):
    options = serializers.JSONField(help_text="As for an import. Empty if there is none.")


class RecordProblemSerializer(serializers.Serializer):
    file = serializers.CharField()
    line = serializers.IntegerField()
    message = serializers.CharField()


class FilePreviewSerializer(serializers.Serializer):
    name = serializers.CharField()
    format = serializers.CharField()
    error = serializers.CharField()
    is_whole = serializers.BooleanField(help_text="False if the preview did not read all of it.")
    traces = serializers.IntegerField()
    rejected = serializers.IntegerField()
    problems = RecordProblemSerializer(many=True)
    warnings = RecordProblemSerializer(many=True)
    options = _mapping("The mapping that it was read with.")
    uses_saved_mapping = serializers.BooleanField()
    suggested_options = _mapping("A mapping that was tried on its first records, and read them.")


class TracePreviewSerializer(serializers.Serializer):
    file = serializers.CharField()
    line = serializers.IntegerField()
    warnings = serializers.ListField(child=serializers.CharField())
    trace = serializers.SerializerMethodField()
    total_steps = serializers.IntegerField()
    is_shortened = serializers.BooleanField(help_text="`trace` is only the start of a long one.")

    def get_trace(self, found: TracePreview) -> dict[str, Any]:
        return to_json(found.trace)


class FileFieldSerializer(serializers.Serializer):
    path = serializers.CharField()
    kind = serializers.CharField(help_text="text, number, boolean, list, object or empty")
    sample = serializers.CharField(help_text="For a list or an object, its number of entries.")


class SensitiveSerializer(serializers.Serializer):
    kind = serializers.CharField(help_text="One of `redact`, or `pattern` or `removed`.")
    values = serializers.IntegerField(help_text="Different values, counted trace by trace.")
    traces = serializers.IntegerField()
    first_id = serializers.CharField(help_text="The first of these traces.")
    is_replaced = serializers.BooleanField(help_text="False if the import would store them.")


class ImportPreviewSerializer(serializers.Serializer):
    files = FilePreviewSerializer(many=True)
    more_files = serializers.IntegerField(help_text="Files after the first 500.")
    error = serializers.CharField(help_text="Why the whole upload would be refused.")
    notes = serializers.ListField(child=serializers.CharField())
    sensitive = SensitiveSerializer(many=True, help_text="Likely secrets and personal data.")
    scanned_traces = serializers.IntegerField(help_text="How many were searched for those.")
    traces = TracePreviewSerializer(many=True)
    problems = RecordProblemSerializer(many=True)
    warnings = RecordProblemSerializer(many=True)
    structure = FileFieldSerializer(many=True)
    record_fields = serializers.ListField(child=serializers.CharField())
    step_fields = serializers.ListField(child=serializers.CharField())


class ImportSerializer(JobSerializer):
    files = serializers.SerializerMethodField()
    undone = serializers.SerializerMethodField(help_text="How many traces an undo removed.")

    class Meta(JobSerializer.Meta):
        fields: Any = (*JobSerializer.Meta.fields, "files", "undone")

    def get_files(self, job: Job) -> list[str]:
        return list(job.params.get("files", []))

    def get_undone(self, job: Job) -> int | None:
        removed: int | None = job.params.get("undone")
        return removed
