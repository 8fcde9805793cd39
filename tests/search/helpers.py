import json
import uuid

from annotations.models import Rules
from annotations.search.background import catch_up


def chat(id, *turns, task="Help me", **fields):
    """A turn is a message, or a call as (tool, arguments, result)."""
    messages = [{"role": "user", "content": task}]
    for number, turn in enumerate(turns):
        if isinstance(turn, str):
            messages.append({"role": "assistant", "content": turn})
            continue
        name, arguments, result = turn
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"id": f"c{number}", "type": "function", "function": function}
        answer = {"role": "tool", "tool_call_id": call["id"], "content": result}
        messages += [
            {"role": "assistant", "tool_calls": [call]},
            answer | {"is_error": result.startswith("Error")},
        ]
    return {"id": id, "messages": messages, **fields}


def indexed(world, *args, **options):
    project = world.project(*args, **options)
    with world.tenant():  # Under a random key, two words now and then get the same hash.
        Rules.objects.filter(project=project).update(
            search_key=uuid.uuid5(uuid.NAMESPACE_URL, f"{project.org.slug}/{project.slug}")
        )
    catch_up(project)
    return project


def rows(api, search="", slug="p", **query):
    answer = api.get(f"projects/{slug}/traces/", {"search": search, **query})
    assert answer.status_code == 200, answer.content
    return answer.json()["results"]


def found(api, search="", **query):
    return " ".join(row["id"] for row in rows(api, search, **query))


def refusal(api, search="", **query):
    answer = api.get("projects/p/traces/", {"search": search, **query})
    assert answer.status_code == 400, answer.content
    return answer.json()["detail"]
