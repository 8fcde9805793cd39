"""Where a removed value is looked for.

Every column that can hold text is in `PLACES` or in `EXEMPT`, or else a test fails.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.db.models import Model, QuerySet

from annotations.redacting.redactor import Redactor
from redaction import rewriting
from redaction.rewriting import Row
from tenants.models import Project


@dataclass(frozen=True)
class Place:
    model: str
    columns: str
    project: str = "project"  # the path to it
    counts_as: str = "other"
    # Gets a row's `columns`, and returns the new values of those that change.
    rewrite: Callable[[Redactor, Row], Row] = rewriting.texts
    trace: str = ""  # the path to the trace whose exports and search entry hold this text

    def rows(self, project: Project) -> QuerySet[Any]:
        model: type[Model] = apps.get_model(self.model)
        return model._default_manager.filter(**{self.project: project})


# What a trace can still be made from comes first, and what is copied from traces last.
PLACES = [
    Place("live.Piece", "data", "arrival__project", "spans", rewriting.piece),
    Place("annotations.TraceBody", "data", "trace__project", "traces", rewriting.body, "trace"),
    Place("annotations.Trace", "updates flag_note", rewrite=rewriting.data, trace="pk"),
    Place(
        "annotations.Revision",
        "content reason",
        "annotation__trace__project",
        "answers",
        rewriting.answer,
        "annotation__trace",
    ),
    Place("annotations.Assignment", "draft reason", counts_as="drafts"),
    Place("delivery.Comments", "comment step_comments", "trace__project", "comments"),
    Place("delivery.Release", "note reason", "batch__project", "comments"),
    Place("annotations.Review", "comment step_comments", counts_as="comments"),
    Place("annotations.Question", "text answer", counts_as="comments"),
    Place("annotations.Guidelines", "text"),  # An example quotes a step.
    Place("annotations.Explanation", "text", "trace__project", "comments"),
    Place("annotations.Labeler", "pause_note", rewrite=rewriting.within(200)),
    Place("annotations.Voiding", "reason", rewrite=rewriting.within(200)),
    Place("annotations.SavedFilter", "filters"),
    Place("annotations.Sample", "search"),
    Place("judges.Reply", "detail text steps answer", "run__project", "replies", rewriting.reply),
    Place("live.Arrival", "notes"),
    Place("live.ArrivalRule", "search problem"),
    Place("redaction.SecretReport", "note"),
    Place("exports.Entry", "updates earlier_narrowing", "export__project", rewrite=rewriting.data),
    Place("exports.Export", "options stats"),
    Place("analytics.Report", "options evidence"),
    Place("jobs.Job", "params checkpoint result error"),
    Place("jobs.Delivery", "payload attempts"),
    Place("tenants.Notice", "text"),
    Place("tenants.RememberedAnswer", "body"),
]

# Columns with choices, and arrays of numbers, need no entry. "*" stands for a whole table.
EXEMPT = {
    "Made anew from a trace that has changed": {
        "annotations.Trace": "task task_id agent_model facets more_facets tools digest",
        "annotations.WordOrder": "text notes",
    },
    "Rewritten or deleted when the removal starts": {"redaction.SecretReport": "encrypted_value"},
    "The customer's ids, which their scripts rely on; the removal counts those that hold it": {
        "annotations.Trace": "external_id",
        "exports.Entry": "external_id",
        "live.Arrival": "external_id",
    },
    "Labels, which are kept": {"annotations.Revision": "labels outcome"},
    "Written by leads to set the project up, and never taken from a trace": {
        "annotations.Batch": "name",
        "annotations.Correction": "project_slug currency reason",
        "annotations.Guidelines": "note",
        "annotations.Rate": "currency",
        "annotations.RewardModel": "name base_url model encrypted_key step_token",
        "annotations.Round": "name",
        "annotations.Rules": "redact redact_patterns",
        "annotations.SavedFilter": "name",
        "annotations.SavedMapping": "options",
        "annotations.SchemeVersion": "text",
        "annotations.Source": "name",
        "exports.NamedDataset": "name",
        "jobs.Webhook": "url events encrypted_secret",
        "judges.Judge": "base_url model prompt encrypted_key",
        "judges.JudgeRun": "base_url model prompt",
        "live.ArrivalRule": "judges",
    },
    "The platform's own words, numbers and hashes": {
        "analytics.Certificate": "facts",
        "judges.JudgeRun": "measured counts",
        "analytics.Report": "kind",
        "annotations.Assignment": "writer",
        "annotations.CountedWork": "sums",
        "annotations.PayDay": "project_slug currency",
        "annotations.Quality": "unacknowledged",
        "annotations.Rules": "removed_values",
        "annotations.Tally": "bucket",
        "delivery.Release": "format result",
        "exports.Contents": "data",
        "exports.Entry": "left_out status purpose earlier_status",
        "exports.Export": "format setting files folder",
        "exports.TaskSide": "side",
        "jobs.Delivery": "event",
        "jobs.Job": "kind",
        "judges.Target": "sources ledger figures",
        "live.Arrival": "key conversation span_ids",
        "tenants.Notice": "kind url",
        "tenants.RememberedAnswer": "key fingerprint location",
    },
    "The audit log never changes, and takes no text from traces": {"tenants.AuditEvent": "*"},
    "Accounts and organizations": {
        f"tenants.{name}": "*"
        for name in ("User", "Organization", "Token", "Invitation", "Project", "Team")
    },
}
