"""Starting imports."""

from typing import Any

from django.core.files.base import File
from django.http import Http404
from django.utils.translation import gettext as _

from annotations.importing.saved_mapping import mapper_for
from annotations.importing.uploads import Upload, get_upload, save_upload
from annotations.models import Kind, Rules
from jobs.models import Job
from jobs.services import start_job
from tenants import audit
from tenants.errors import Conflict, Invalid
from tenants.models import Membership, Project
from traceformats.limits import Refusal
from traceformats.mapping.mapper import Mapper
from traceformats.mapping.options import Names, parse_names

LABEL_KINDS = [(kind.value, kind.label) for kind in (Kind.HUMAN, Kind.MODEL, Kind.REFERENCE)]


def checked_options(given: Any) -> Names:
    try:
        return parse_names(given)
    except Refusal as refusal:
        raise Invalid({"options": str(refusal)}) from None


def read_options(rules: Rules, given: Any) -> Names:
    """The field names to read with: those given, over those of the project's configuration."""
    return rules.config.read_options | checked_options(given)


def start_import(
    rules: Rules,
    by: Membership,
    upload: Upload,
    format: str | None,
    options: Names,
    *,
    use_saved_mapping: bool = True,
    replace: bool = False,
) -> Job:
    """`options` come from `read_options`. With `replace`, misread traces give way to these."""
    params = import_params(upload, format, options, mapper_for(rules, options, use_saved_mapping))
    return _start(rules.project, by, params | {"replace": replace})


def import_params(
    upload: Upload, format: str | None, options: Names, mapper: Mapper
) -> dict[str, Any]:
    return {
        "upload": upload.key,
        "files": [file.name for file in upload.files],
        "fingerprints": [file.fingerprint for file in upload.files if file.fingerprint],
        "format": format or None,
        # As they are now, so that a second attempt reads what the first one read.
        **{"options": options, "saved": mapper.saved, "usual": mapper.usual},
    }


def _start(project: Project, by: Membership, params: dict[str, Any]) -> Job:
    job = start_job("import", project, by, params)
    audit.record(by, "import.started", project, job=job.pk, files=len(params["files"]))
    return job


def replace_misread(job: Job, by: Membership) -> Job:
    """Imports the job's files again, in the place of the traces that it found to be misread."""
    job = Job.objects.select_for_update(no_key=True, of=["self"]).get(pk=job.pk)
    assert job.project
    if started := job.params.get("replaced_by"):
        return Job.objects.get(pk=started)
    if "undone" in job.params or not (job.result or {}).get("misread", {}).get("replaceable"):
        raise Conflict(_("This import has no traces to replace."))
    try:
        get_upload(job.project, job.params["upload"])
    except Http404:
        raise Conflict(
            _("The files of this import are no longer on the server. Import them again.")
        ) from None
    again = _start(job.project, by, job.params | {"replace": True})
    job.params |= {"replaced_by": again.pk}
    job.save(update_fields=["params"])
    return again


def start_label_import(rules: Rules, by: Membership, file: File, source: str, kind: str) -> Job:
    """Without `source` and `kind`, the lines of an export keep their own."""
    if bool(source) != bool(kind):
        missing = "kind" if source else "source"
        raise Invalid({missing: _("Give both a source and a kind, or neither.")})
    upload = save_upload(rules.project, [file])
    params = {"upload": upload.key, "files": [upload.files[0].name], "source": source, "kind": kind}
    job = start_job("label_import", rules.project, by, params)
    audit.record(by, "label_import.started", rules.project, job=job.pk, source=source, kind=kind)
    return job
