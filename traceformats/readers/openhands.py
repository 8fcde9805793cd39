"""OpenHands: evaluation records, and bare lists of events from the application or the SDK."""

from collections.abc import Iterable, Iterator

from traceformats.branches import Kind, Node, abandoned, warn_of_undone
from traceformats.bundles import is_event_file
from traceformats.dialects.chat import add_message, read_tools
from traceformats.dialects.content import read_call, read_content, read_result
from traceformats.dialects.conversation import Conversation
from traceformats.dialects.tags import lift_tags
from traceformats.fields import describe
from traceformats.grouping import array_keys, grouped
from traceformats.jsonstream import Record
from traceformats.limits import Limits
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text, calls_text
from traceformats.trace import Call, Problem, Result, Step
from traceformats.values import Json, dig, listed, mapping, mappings, text, unpacked, without

_BOOKKEEPING = {"change_agent_state", "agent_state_changed", "null", "condensation_request"}
_ENVELOPE = ("id", "timestamp", "source", "message", "action", "cause")


class _Events:
    def __init__(self, source: RecordContext) -> None:
        self.conversation = Conversation(source)
        self.source = source
        self.tools: list[Json] = []
        self.model = ""
        self._replies: dict[str, Step] = {}  # one reply of the model can hold several actions
        self._calls: dict[str, Call] = {}  # by the id of their event

    def add(self, event: Json) -> None:
        if "kind" in event:
            self._add_sdk_event(event)
        elif text(event, "action", "observation") in _BOOKKEEPING:
            return
        elif "action" in event:
            self._add_action(event, text(event, "action"))
        else:
            self._add_observation(event, text(event, "observation"))

    def _turn(self, step: Step, reply_id: str) -> None:
        earlier = self._replies.get(reply_id) if reply_id else None
        self.conversation.turn(step, into=earlier)
        self._replies.setdefault(reply_id, step)

    def _add_action(self, event: Json, action: str) -> None:
        args = mapping(event.get("args")) or without(event, _ENVELOPE)
        by_agent = event.get("source", "agent") == "agent"
        if action == "system":
            self.conversation.say("system", text(args, "content"))
            self.tools = read_tools(args.get("tools"))
        elif action == "message":
            pictures = [
                {"type": "image_url", "image_url": url} for url in listed(args.get("image_urls"))
            ]
            content = [text(args, "content") or text(event, "message"), *pictures]
            add_message(
                self.conversation, {"role": "assistant" if by_agent else "user", "content": content}
            )
        elif action == "condensation":
            self.conversation.say("system", text(args, "summary"), "summary")
        elif action != "recall":
            call = self._call(event, action, args)
            if not by_agent:
                self.conversation.say("tool", calls_text([call]), "user's call")
                return
            self._calls[text(event, "id")] = call
            reply_id = as_text(dig(event, "tool_call_metadata", "model_response", "id"))
            self._turn(Step(reasoning=text(args, "thought"), calls=[call]), reply_id)

    def _call(self, event: Json, action: str, args: Json) -> Call:
        """The call as the model wrote it, where the event has kept the reply."""
        about = mapping(event.get("tool_call_metadata"))
        reply = mapping(about.get("model_response"))
        self.model = self.model or text(reply, "model")
        for choice in mappings(reply.get("choices")):
            for call in mappings(dig(choice, "message", "tool_calls")):
                if call.get("id") == about.get("tool_call_id"):
                    return read_call(call)
        name = text(about, "function_name") or action or "unnamed"
        return Call(name=name, arguments=as_text(without(args, ("thought",))))

    def _add_observation(self, event: Json, kind: str) -> None:
        extras = mapping(event.get("extras"))
        if kind == "recall":
            recalled = {key: value for key, value in extras.items() if value}
            self.conversation.say("system", as_text(recalled), "recall")
            return
        result = Result(content=text(event, "content"), is_error=kind == "error")
        if (address := text(extras, "screenshot")) and (image := self.source.image(address)):
            result.images.append(image)
        # Old events have no ids: there the key is empty, and stands for the latest action.
        call = self._calls.get(text(event, "cause"))
        if call and not call.result:
            call.result = result
        else:
            self.conversation.say("tool", result.content, kind, result.images)

    def _add_sdk_event(self, event: Json) -> None:
        kind, call_id = text(event, "kind"), text(event, "tool_call_id")
        if kind == "SystemPromptEvent":
            self.conversation.say(
                "system", read_content(event.get("system_prompt"), self.source).text
            )
            self.tools = read_tools(event.get("tools"))
        elif kind == "MessageEvent":
            add_message(self.conversation, mapping(event.get("llm_message")))
            self.conversation.say(
                "system", read_content(event.get("extended_content"), self.source).text
            )
        elif kind == "ActionEvent":
            step = Step(message=read_content(event.get("thought"), self.source).text)
            written = {"name": event.get("tool_name"), "arguments": event.get("action")}
            step.calls = [read_call(mapping(event.get("tool_call")) or written | {"id": call_id})]
            lift_tags(step)
            step.reasoning = text(event, "reasoning_content") or step.reasoning
            self._turn(step, text(event, "llm_response_id"))
        elif call_id:
            seen = mapping(event.get("observation"))
            content = (
                seen.get("content")
                or text(seen, "output")
                or text(event, "error", "rejection_reason")
            )
            failed = seen.get("is_error") is True or not seen
            result = read_result(content, self.source, is_error=failed)
            if call := self.conversation.called(call_id):
                call.result = result
            else:
                self.conversation.say(
                    "tool", result.content, text(event, "tool_name"), result.images
                )
        elif kind == "ConversationStateUpdateEvent":
            used = dig(event, "value", "usage_to_metrics", "default", "model_name")
            self.model = self.model or as_text(used)
        else:
            self.conversation.say("system", text(event, "summary", "detail"), kind)


def _is_event(record: Json) -> bool:
    if "source" not in record or "timestamp" not in record:
        return False
    return text(record, "kind").endswith("Event") or "action" in record or "observation" in record


def _history(record: Json) -> list[Json]:
    """Some versions write pairs of an action and its observation."""
    return [event for entry in listed(record.get("history")) for event in mappings(entry)]


def _matches(record: Json) -> bool:
    start = _history(record)[:1]
    is_run = bool(start) and "role" not in start[0] and "instance_id" in record
    return is_run or any(map(_is_event, [record, *start]))


def _runs(records: Iterable[Record], limits: Limits) -> Iterator[Record | Problem]:
    def keyed() -> Iterator[tuple[str, Record]]:
        for number, (array, record) in enumerate(array_keys(records)):
            is_run = "history" in record.value
            yield f"run {number}" if is_run else f"events {array}", record

    return grouped(keyed(), limits)


def _kind(event: Json) -> Kind:
    if event.get("kind") in ("MessageEvent", "ActionEvent"):
        return "request" if event.get("source") == "user" else "reply"
    return "other" if "tool_call_id" in event else "link"


def _seen(events: list[Json], source: RecordContext) -> list[Json]:
    """The SDK's events form a tree. One that names no parent follows the event before it."""
    if not any(event.get("parent_id") for event in events):
        return events
    ids = [text(event, "id") for event in events]
    nodes = {
        id: Node(text(event, "parent_id") or before, _kind(event), text(event, "llm_response_id"))
        for event, id, before in zip(events, ids, ["", *ids], strict=False)
    }
    left = abandoned(nodes)
    warn_of_undone(source, len(left), "events")
    source.skipped += (event for event in events if text(event, "id") in left)
    return [event for event in events if text(event, "id") not in left]


def _saved_model(source: RecordContext) -> str:
    """A folder of events has the conversation's settings in it or beside it."""
    for path in ("meta.json", "../base_state.json", "../metadata.json"):
        saved = mapping(unpacked((source.neighbour(path) or b"").decode(errors="replace")))
        if model := text(saved, "llm_model") or as_text(dig(saved, "agent", "llm", "model")):
            return model
    return ""


def _read(group: Json, source: RecordContext) -> Found:
    record = group["items"][0] if group["key"].startswith("run") else {}
    events = _Events(source)
    for event in _seen(_history(record) if record else group["items"], source):
        events.add(event)
    trace = events.conversation.trace()
    about = mapping(record.get("metadata"))
    trace.tools = events.tools
    trace.agent_model = as_text(dig(about, "llm_config", "model") or dig(about, "llm", "model"))
    trace.agent_model = trace.agent_model or text(about, "model_name") or events.model
    if not trace.agent_model and is_event_file(source.name):
        trace.agent_model = _saved_model(source)
    verdict = dict(mapping(record.get("test_result")))
    trace.patch = as_text(verdict.pop("git_patch", None)) or None
    trace.task = text(record, "instruction") or trace.task
    # `instance` has the benchmark's own patch and tests.
    truth = {
        "test_result": verdict,
        "instance": record.get("instance"),
        "report": record.get("report"),
    }
    trace.ground_truth = {key: value for key, value in truth.items() if value} or None
    known = {key: about[key] for key in ("agent_class", "dataset") if key in about}
    used = (*truth, "history", "metadata", "metrics", "instruction", "llm_completions")
    return describe(trace, known | record, source.options, used), None


FORMAT = Format("OpenHands", _matches, _read, _runs, whole=True)
