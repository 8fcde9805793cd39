"""Adding an answered question to the guidelines."""

import re

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from annotations.guidelines.services import MAX_LENGTH, locked_quality, publish
from annotations.models import Purpose, Question
from annotations.work.questions import get_question
from tenants.errors import Conflict, Invalid
from tenants.models import Membership, Project

MAX_EXAMPLE = 20_000
_QUOTED = 500  # characters of the step


def has_hidden_answer(question: Question) -> bool:
    return question.assignment.trace.purpose in (Purpose.GOLD, Purpose.TEST)


def suggested_example(question: Question) -> str:
    """It names neither the labeler nor the trace."""
    parts = [f"### {_('Example')}"]
    if question.step is not None:
        step = question.assignment.trace.content.steps[question.step]
        calls = (f"{call.name}({call.arguments})" for call in step.calls)
        did = "\n".join(filter(None, (step.message, *calls))) or step.reasoning
        if quoted := Truncator(did.strip()[: _QUOTED + 1]).chars(_QUOTED):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", quoted))])
            parts.append(f"{fence}\n{quoted}\n{fence}")
    parts.append(f"**{_('Question:')}** {question.text.strip()}")
    parts.append(f"**{_('Answer:')}** {question.answer.strip()}")
    return "\n\n".join(parts)


def add_example(by: Membership, project: Project, pk: int, text: str | None = None) -> Question:
    """Publish a version that ends with the example. A question is added only once."""
    current = locked_quality(project).guidelines
    question = get_question(by, project, pk)
    if question.example_in:
        return question
    if question.answered_at is None:
        raise Conflict(_("Answer the question first."))
    if text is None and has_hidden_answer(question):
        refusal = _(
            "Quoting a gold or test trace gives its answer away. Write the example yourself."
        )
        raise Invalid({"text": refusal})
    text = (suggested_example(question) if text is None else text).strip()
    if not text:
        raise Invalid({"text": _("Write the example.")})
    whole = f"{current.text.rstrip() if current else ''}\n\n{text}\n".lstrip("\n")
    if len(whole) > MAX_LENGTH:
        refusal = _("The guidelines would be longer than %(n)s characters. Shorten them first.")
        raise Invalid({"text": refusal % {"n": f"{MAX_LENGTH:,}"}})
    question.example_in = publish(by, project, whole, _("Added an example from a question"))
    question.save(update_fields=["example_in"])
    return question
