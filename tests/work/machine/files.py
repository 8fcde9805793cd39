"""Imports, their undo, and exports."""

import json

from django.core.files.storage import default_storage
from hypothesis import strategies as st
from hypothesis.stateful import rule

from annotations.importing.services import start_import, start_label_import
from annotations.importing.undo import undo_import
from annotations.importing.uploads import save_upload
from annotations.models import Trace as TraceRow
from exports.services import start_export
from redaction.services import remove_value
from tests.work.machine.base import ANSWERS, PROJECTS, Base, lines, one_of
from tests.work.machine.model import LABELERS, Trace
from tests.work.machine.ruling import on_a_trace
from tests.world import plain

IMPORTS = one_of(lambda m: [(p, place) for p in m.projects for place in range(len(p.imports))])
# Where a row must be up to date in these too.
STATE = {"final": (), "all": (), "everything": ("final", "counts", "status")}


SECRETS = ("a-made-up-key", "another made-up key")


def _record(id):
    return plain(id, steps=2, task_description=f"Task {id}: use {' or '.join(SECRETS)}.")


def _rows(files, labels):
    names = ("annotations.jsonl", "unlabeled_traces.jsonl")
    found = [json.loads(line) for name in names for line in files.get(name, "").splitlines()]
    return [
        {"answer": row.get("current_annotations", row["annotations"])}
        | {key: row[key] for key in ("id", "source", "kind", *STATE[labels])}
        for row in found
    ]


def _in_order(rows):
    return sorted(json.dumps(row, sort_keys=True) for row in rows)


class Files(Base):
    def __init__(self):
        super().__init__()
        self.copies = {}  # a pipeline's last export of each project, and the rows that it holds
        self.export_options = {}
        self.removed = set()

    def _finished(self, job):
        with self.reading():
            job.refresh_from_db()
        assert job.state == "succeeded", job.error
        assert not job.result.get("problems"), job.result
        return job

    @rule(project=PROJECTS, first=st.integers(0, 4))
    def import_traces(self, project, first, count=2):
        ids = [f"t{number}" for number in range(first, first + count)]

        def start(by, rules):
            upload = save_upload(rules.project, [lines(_record(id) for id in ids)])
            return start_import(rules, by, upload, None, {})

        job = self._finished(self.as_lead(project, start))
        assert job.result["created"] == len(set(ids) - set(project.traces))
        project.imports.append(job)
        with self.reading():
            rows = TraceRow.objects.filter(project=job.project_id, external_id__in=ids)
            for id, pk, draw in rows.order_by("pk").values_list("external_id", "pk", "draw"):
                project.traces.setdefault(id, Trace(project, id, pk, draw, [])).imports.append(job)

    @rule(chosen=IMPORTS)
    def undo(self, chosen):
        project, place = chosen
        job = project.imports[place]
        held = [trace for trace in project.traces.values() if job in trace.imports]
        allowed = not any(trace.has_human_work for trace in held if trace.imports[0] == job)
        if self.as_lead(project, lambda by, rules: undo_import(job, by), allowed=allowed):
            for trace in held:
                trace.imports.remove(job)
                if not trace.imports:
                    del project.traces[trace.id]
                    self.reached["trace removed by an undo"] += 1

    @on_a_trace(who=st.sampled_from(["crowd", LABELERS[0], "reference", "judge"]), answer=ANSWERS)
    def import_label(self, trace, who, answer):
        if who in LABELERS and who in trace.answers:
            return  # A file never revises a member's answer.
        wording = trace.project.wording
        answer = wording.fit(answer)
        kind = {"reference": "reference", "judge": "model"}.get(who, "human")
        source = self.email(who) if who in LABELERS else who
        line = {"id": trace.id, "source": source, "kind": kind, "labeled_at": "2020-01-01T00:00Z"}
        file = lines([line | {"annotations": wording.write(answer)}])
        self._finished(
            self.as_lead(trace.project, lambda by, r: start_label_import(r, by, file, "", ""))
        )
        if kind == "human":
            trace.hear(who, answer, counts=trace.purpose == "work" and who not in trace.answers)
        elif kind == "reference":
            trace.set_reference(answer)

    @rule(project=PROJECTS, value=st.sampled_from(SECRETS))
    def remove_value(self, project, value):
        """Nothing that the model knows may change: labels, seats, drafts, finals or pay."""
        job = self.as_lead(project, lambda by, rules: remove_value(by, rules.project, value))
        self.reached["value removed"] += bool(self._finished(job).result["changed"]["traces"])
        self.removed.add((project.slug, value))

    def _export(self, project, **more):
        options = self.export_options | more
        export = self.as_lead(
            project, lambda by, rules: start_export(by, rules.project, "annotations", options)
        )
        self._finished(export.job)
        with self.reading():
            export.refresh_from_db()
        files = {}
        for file in export.files:
            with default_storage.open(f"{export.folder}/{file['name']}") as content:
                files[file["name"]] = content.read().decode()
        gone = [value for slug, value in self.removed if slug == project.slug]
        assert not any(value in text for value in gone for text in files.values())
        withdrawn = json.loads(files["manifest.json"]).get("withdrawn", [])
        return export.pk, _rows(files, options["labels"]), withdrawn

    @rule(project=PROJECTS)
    def export(self, project):
        """A chain of `since` exports adds up to the full one."""
        pk, full, _none = self._export(project)
        if project.slug in self.copies:
            last, held = self.copies[project.slug]
            pk, new, withdrawn = self._export(project, since=last)
            gone = {(entry["trace_id"], entry["source"]) for entry in withdrawn}
            kept = [r for r in held if gone.isdisjoint({(r["id"], None), (r["id"], r["source"])})]
            assert _in_order(kept + new) == _in_order(full)
            self.reached["export that withdraws rows"] += bool(withdrawn)
        self.copies[project.slug] = pk, full
        if self.export_options["labels"] == "final":
            work = [trace for trace in project.traces.values() if trace.purpose == "work"]
            finals = {row["id"]: project.wording.read(row["answer"]) for row in full}
            assert finals == {trace.id: trace.final for trace in work if trace.final}
