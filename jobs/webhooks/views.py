from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache

from jobs.webhooks import services
from jobs.webhooks.models import Event, Webhook
from tenants import shown_once
from tenants.forms import explained_in
from tenants.merging import MergingForm
from tenants.models import Membership, Project
from tenants.pages import PageRequest, page, posted, to
from tenants.paging import paginate
from tenants.roles import MANAGE, OWN
from tenants.selectors import projects_of


class WebhookFields(forms.Form):
    url = forms.CharField(label=_("Address"), max_length=2000, widget=forms.URLInput)
    events = forms.MultipleChoiceField(
        label=_("Send when"),
        choices=Event.choices,
        initial=Event.values,
        widget=forms.CheckboxSelectMultiple,
    )


class NewWebhookForm(WebhookFields):
    project = forms.ModelChoiceField(Project.objects.none(), label=_("Project"))

    def __init__(self, member: Membership, data: Any) -> None:
        super().__init__(data)
        project: Any = self.fields["project"]
        project.queryset = projects_of(member).order_by("name")
        project.required = member.role not in OWN
        project.empty_label = None if project.required else _("All projects")


class WebhookForm(WebhookFields, MergingForm):
    is_active = forms.BooleanField(label=_("Turned on"), required=False)


def _show_secret(request: PageRequest, webhook: Webhook, secret: str) -> HttpResponse:
    response = to(request, "webhook", pk=webhook.pk)
    shown_once.keep_for(request, response["Location"], secret)
    return response


@page(MANAGE, ["GET", "POST"])
def webhooks(request: PageRequest) -> HttpResponse:
    form = NewWebhookForm(request.member, posted(request))
    if form.is_valid():
        with explained_in(form):
            made = services.create_webhook(request.member, **form.cleaned_data)
            return _show_secret(request, *made)
    context = {
        "form": form,
        "webhooks": services.webhooks_of(request.member).order_by("pk"),
        "any_host_allowed": bool(settings.PRM_OUTBOUND_HOSTS),
    }
    return render(request, "webhooks/list.html", context)


@never_cache
@page(MANAGE, ["GET", "POST"])
def webhook(request: PageRequest, pk: int) -> HttpResponse:
    hook = services.get_webhook(request.member, pk)
    initial = {"url": hook.url, "events": hook.events, "is_active": hook.is_active}
    form = WebhookForm(posted(request), initial=initial)
    if form.is_valid():
        with explained_in(form):
            services.change_webhook(request.member, hook, **form.cleaned_data)
            messages.success(request, _("Saved."))
            return to(request, "webhook", pk=pk)
    log = paginate(request, hook.deliveries.all(), 25, newest_first=True)
    sending = any(row.is_being_sent for row in log.rows)
    context = {"webhook": hook, "form": form, "log": log, "sending": sending}
    context["secret"] = shown_once.take(request)
    return render(request, "webhooks/detail.html", context)


@page(MANAGE, ["POST"])
def replace_secret(request: PageRequest, pk: int) -> HttpResponse:
    hook = services.get_webhook(request.member, pk)
    return _show_secret(request, hook, services.replace_secret(request.member, hook))


@page(MANAGE, ["POST"])
def send_test(request: PageRequest, pk: int) -> HttpResponse:
    services.send_test(services.get_webhook(request.member, pk))
    return to(request, "webhook", pk=pk)


@page(MANAGE, ["POST"])
def send_again(request: PageRequest, pk: int, delivery: int) -> HttpResponse:
    services.send_again(services.get_webhook(request.member, pk), delivery)
    messages.success(request, _("The message is being sent again."))
    return to(request, "webhook", pk=pk)


@page(MANAGE, ["POST"])
def delete(request: PageRequest, pk: int) -> HttpResponse:
    services.delete_webhook(request.member, services.get_webhook(request.member, pk))
    messages.success(request, _("The webhook was deleted."))
    return to(request, "webhooks")
