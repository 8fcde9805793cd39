import hashlib
import json

from annotations.revisions import NewRevision, derive, get_source, record, source_of
from annotations.rules import rules_of
from annotations.work.settle import settle_ids
from tests.shared_data import shared

LABELS_AND_EDITS = """
annotation_schemes:
  - {annotation_type: process_reward, name: process_reward, mode: per_step, allow_neutral: true}
  - annotation_type: trajectory_edit
    name: corrected_trajectory
    editable_fields: [thought, action]
    edit_final_answer: true
"""


def strict(text):
    def refuse(constant):
        raise ValueError(constant)

    return json.loads(text, parse_constant=refuse)


def content(response):
    return b"".join(response.streaming_content)


class Pulled:
    """An export that was asked for over REST and downloaded."""

    def __init__(self, api, result):
        self.id, self.stats, self.files = result["id"], result["stats"], {}
        self.version, self.warnings = result["version"], result["warnings"]
        self.listed = {file["name"]: file for file in result["files"]}
        for name, file in self.listed.items():
            data = self.files[name] = content(api.get(file["url"]))
            assert (len(data), hashlib.sha256(data).hexdigest()) == (file["bytes"], file["sha256"])
        self.left_out = self.stats["left_out"]
        assert self.stats["traces"] == self.stats["exported"] + sum(self.left_out.values())

    def lines(self, name=None):
        name = name or next(iter(self.files))
        lines = [strict(line) for line in self.files[name].decode().splitlines()]
        assert len(lines) == self.listed[name]["rows"]
        return lines

    def json(self, name):
        return strict(self.files[name])

    def save(self, folder):
        folder.mkdir(exist_ok=True)
        for name, data in self.files.items():
            (folder / name).write_bytes(data)
        return folder


def ask(api, format, slug="p", dataset="", **options):
    body = {"format": format, "options": options, "dataset": dataset}
    return api.post(f"projects/{slug}/exports/", body)


def pull(api, format, slug="p", **options):
    return Pulled(api, api.result(ask(api, format, slug, **options)))


def say(world, project, id, who, answers, kind="human", **more):
    """An annotation by a member, or by the source of that name, without the queue."""
    rules, trace = rules_of(project), world.trace(project, id)
    source = get_source(project, kind, who) if type(who) is str else source_of(who, project, kind)
    stored = derive(rules.config, answers, trace.content, partial=True)
    recorded = record(source, rules.version, NewRevision(trace.pk, stored, **more))
    settle_ids(rules, [trace.pk])
    return recorded


def edited(*edits):
    keys = ("step_index", "field", "edited_text")
    return {"corrected_trajectory": {"edits": [dict(zip(keys, e, strict=True)) for e in edits]}}


def benchmark(name="hotpotqa"):
    with shared(f"data/agentprocessbench/{name}.jsonl").open() as lines:
        return [json.loads(line) for line in lines]


def chat(id, *calls, answer="Done.", **fields):
    """A chat trace with a step per (name, arguments), and then an answer."""
    messages = [{"role": "user", "content": f"Task {fields.get('task_id', id)}"}]
    for number, (name, arguments) in enumerate(calls):
        text = arguments if type(arguments) is str else json.dumps(arguments)
        call = {
            "id": f"c{number}",
            "type": "function",
            "function": {"name": name, "arguments": text},
        }
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": f"Result {number}"})
    return {"id": id, "messages": [*messages, {"role": "assistant", "content": answer}], **fields}
