"""Small traces written for the display tests."""

import hashlib
import io
import json

from PIL import Image as Picture

from annotations import models
from annotations.rules import rules_of
from annotations.traces.store import store_traces
from tenants.rls import tenant
from traceformats.trace import Call, Image, Message, Parsed, Result, Step, Trace, WebAction


def call(name, result=None, **arguments):
    answer = None if result is None else Result(content=result)
    return Call(name=name, arguments=json.dumps(arguments), result=answer)


def trace_of(*steps, **fields):
    return Trace(**{"id": "t", "task": "Do the thing.", "steps": list(steps)} | fields)


def store(project, trace, images=None):
    with tenant(project.org_id):
        store_traces(rules_of(project), [Parsed(trace=trace, line=1, images=images or {})])
        return models.Trace.objects.get(project=project, external_id=trace.id)


def agent():
    opening = [
        Message(role="system", content="Never refund twice."),
        Message(role="user", content="Refund me."),
    ]
    order = json.dumps({"order": json.dumps({"total": 12345678901234567890123, "paid": True})})
    log = "\n".join(f"audit line {number}" for number in range(900)) + "\nthe buried needle"
    return trace_of(
        Step(
            context=opening,
            reasoning="Look it up **first**.",
            calls=[call("get_order", order, id="7")],
        ),
        Step(calls=[call("audit", log)]),
        Step(context=[Message(role="user", content="שלום, מה המצב?")], message="Refunded."),
        task="Refund me.",
        tools=[
            {
                "type": "function",
                "function": {"name": "get_order", "description": "Finds an order."},
            }
        ],
        ground_truth="No refund is due.",
        metadata={"reward": "secret-verdict"},
    )


def coding():
    edit = {
        "old_str": "def area(r):\n    return 3 * r",
        "new_str": "def area(r):\n    return pi * r**2",
    }
    return trace_of(
        Step(
            calls=[
                call(
                    "bash",
                    "\x1b[31mFAILED\x1b[0m test_area\n\x1b[1;32m3 passed\x1b[0m",
                    command="pytest -q",
                )
            ]
        ),
        Step(calls=[call("read_file", "import math\n", path="shapes/util.py")]),
        Step(calls=[call("str_replace_editor", "Done.", path="shapes/circle.py", **edit)]),
        patch="diff --git a/c.py b/c.py\n--- a/c.py\n+++ b/c.py\n@@ -1 +1 @@\n-x = 3\n+x = pi\n",
    )


def reasoning():
    return trace_of(
        Step(message="We need $x^2 = 4$, so\n\\[ x = \\pm\\sqrt{4} \\]\n- two **roots**"),
        Step(message="It costs $5 and $10, and \\(\\frac{1\\) is broken."),
        style="plain",
        final_answer="$\\pm 2$",
    )


def web():
    """The trace and its images. The screenshot has two pixels for each one of the viewport."""
    file = io.BytesIO()
    Picture.new("RGB", (1600, 1000), "lightblue").save(file, "PNG")
    image = Image(sha256=hashlib.sha256(file.getvalue()).hexdigest(), media_type="image/png")
    seen = {"screenshot": image, "viewport": (800, 500), "action_type": "click"}
    steps = [
        Step(message="Open the shop.", web=WebAction(bbox=(400, 250, 600, 300), **seen)),
        Step(message="Buy.", web=WebAction(point=(200, 125), url="https://shop.invalid/", **seen)),
    ]
    return trace_of(*steps), {image.sha256: file.getvalue()}


def long(steps=500):
    return trace_of(
        *(
            Step(
                reasoning=f"Thought {n}. " + "More words. " * 40,
                calls=[call("count", f"marker-{n}-end", n=n)],
            )
            for n in range(steps)
        )
    )
