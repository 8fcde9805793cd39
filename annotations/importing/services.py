"""Starting imports."""

from typing import Any

from django.core.files.base import File
from django.utils.translation import gettext as _

from annotations.importing.uploads import Upload, save_upload
from annotations.models import Kind, Rules
from jobs.models import Job
from jobs.services import start_job
from tenants import audit
from tenants.errors import Invalid
from tenants.models import Membership
from traceformats.limits import Refusal
from traceformats.source import parse_options

LABEL_KINDS = [(kind.value, kind.label) for kind in (Kind.HUMAN, Kind.MODEL, Kind.REFERENCE)]


def read_options(rules: Rules, given: Any) -> dict[str, str]:
    """The field names to read with: those given, over those of the project's configuration."""
    try:
        parse_options(given)
    except Refusal as refusal:
        raise Invalid({"options": str(refusal)}) from None
    return rules.config.read_options | {key: name for key, name in (given or {}).items() if name}


def start_import(
    rules: Rules, by: Membership, upload: Upload, format: str | None, options: dict[str, str]
) -> Job:
    """`options` come from `read_options`."""
    names = [file.name for file in upload.files]
    params = {"upload": upload.key, "files": names, "format": format or None, "options": options}
    job = start_job("import", rules.project, by, params)
    audit.record(by, "import.started", rules.project, job=job.pk, files=len(names))
    return job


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
