from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotations.display.cards import Footer
from annotations.display.stored import renderer_for
from annotations.questions import examples
from annotations.rules import rules_of
from annotations.work import questions
from tenants.forms import explained_in
from tenants.pages import PageRequest, page, posted, to
from tenants.paging import paginate
from tenants.roles import LABEL, MANAGE


class AnswerForm(forms.Form):
    text = forms.CharField(
        label=gettext_lazy("Your answer"),
        widget=forms.Textarea({"rows": 5, "dir": "auto"}),
        max_length=questions.MAX_ANSWER,
        help_text=gettext_lazy("The person who asked reads it. Do not say what others labeled."),
    )


class ExampleForm(forms.Form):
    text = forms.CharField(
        label=gettext_lazy("Markdown"),
        widget=forms.Textarea({"rows": 12, "class": "mono", "dir": "auto"}),
        max_length=examples.MAX_EXAMPLE,
        help_text=gettext_lazy(
            "It goes at the end of the guidelines, which everyone in the project can read. "
            "Take out anything that tells how a person labeled this trace."
        ),
    )


@page(LABEL)
def question_list(request: PageRequest) -> HttpResponse:
    asked = questions.questions_for(request.member, request.project)
    manages = request.member.role in MANAGE
    only_open = manages and request.GET.get("show") != "all"
    listed = asked.filter(answered_at=None) if only_open else asked
    found = paginate(request, listed, newest_first=not only_open)
    context = {"page": found, "manages": manages, "only_open": only_open}
    return render(request, "questions/questions.html", context)


@page(MANAGE, ["GET", "POST"])
def question(request: PageRequest, pk: int) -> HttpResponse:
    rules = rules_of(request.project)
    asked = questions.get_question(request.member, request.project, pk)
    form = AnswerForm(posted(request), initial={"text": asked.answer})
    if form.is_valid():
        with explained_in(form):
            questions.answer(rules, request.member, pk, form.cleaned_data["text"])
            messages.success(request, _("Your answer was sent."))
            return to(request, "question", pk=pk)
    mark = Footer(mark_safe(render_to_string("questions/on_step.html", {"question": asked})), "")
    footers = {} if asked.step is None else {asked.step: mark}
    trace = asked.assignment.trace
    others = questions.questions_for(request.member, request.project).exclude(pk=pk).order_by("pk")
    context = {
        "question": asked,
        "trace": trace,
        "trace_html": renderer_for(request, trace, rules).trace(footers),
        "form": form,
        "may_answer": form.is_bound or asked.answered_by_id in (None, request.member.pk),
        "has_hidden_answer": examples.has_hidden_answer(asked),
        "same_trace": others.filter(assignment__in=trace.assignments.all())[:10],
        "following": others.filter(answered_at=None).first(),
    }
    return render(request, "questions/question.html", context)


@page(MANAGE, ["GET", "POST"])
def example(request: PageRequest, pk: int) -> HttpResponse:
    asked = questions.get_question(request.member, request.project, pk)
    form = ExampleForm(posted(request), initial={"text": examples.suggested_example(asked)})
    if form.is_valid():
        with explained_in(form):
            examples.add_example(request.member, request.project, pk, form.cleaned_data["text"])
            return to(request, "question", pk=pk)
    context = {
        "question": asked,
        "form": form,
        "has_hidden_answer": examples.has_hidden_answer(asked),
    }
    return render(request, "questions/example.html", context)
