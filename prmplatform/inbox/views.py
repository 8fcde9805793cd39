from zoneinfo import available_timezones

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from prmplatform.inbox.notices import notices_of, unread_elsewhere
from prmplatform.inbox.preferences import change_preferences
from tenants.inbox import mark_read
from tenants.mail import sends_mail
from tenants.pages import PageRequest, page, posted, to
from tenants.paging import paginate
from tenants.roles import ANYONE


class ReadForm(forms.Form):
    up_to = forms.IntegerField(min_value=0, max_value=2**62)


class PreferencesForm(forms.Form):
    time_zone = forms.ChoiceField(
        label=gettext_lazy("Your time zone"),
        required=False,
        help_text=gettext_lazy(
            "Pages show times in this zone. Days in timesheets, due dates and reports "
            "follow the organization's."
        ),
    )
    daily_email = forms.BooleanField(
        label=gettext_lazy("Send me a daily e-mail"),
        required=False,
        help_text=gettext_lazy("At 8:00 in your time zone, if your inbox has something new."),
    )

    def __init__(self, request: PageRequest) -> None:
        user = request.user
        initial = {"time_zone": user.time_zone, "daily_email": user.daily_email}
        super().__init__(posted(request), initial=initial)
        usual = _("As the organization (%(zone)s)") % {"zone": request.org.time_zone}
        zones = [("", usual), *((name, name) for name in sorted(available_timezones()))]
        self.fields["time_zone"].choices = zones  # type: ignore[attr-defined]


@page(ANYONE, ["GET", "POST"])
def inbox(request: PageRequest) -> HttpResponse:
    """A POST marks as read all that the page showed, and nothing that came after."""
    notices, form = notices_of(request.member), ReadForm(posted(request))
    if form.is_valid():
        mark_read(notices.filter(pk__lte=form.cleaned_data["up_to"]))
        return to(request, "inbox")
    only_unread = request.GET.get("show") != "all"
    listed = notices.filter(read_at=None) if only_unread else notices
    context = {
        "page": paginate(request, listed, newest_first=True),
        "only_unread": only_unread,
        "elsewhere": unread_elsewhere(request.member),
    }
    return render(request, "inbox/inbox.html", context)


@page(ANYONE)
def open_notice(request: PageRequest, pk: int) -> HttpResponse:
    own = notices_of(request.member).filter(pk=pk)
    url = get_object_or_404(own).url
    mark_read(own)
    return redirect(url)


@page(ANYONE, ["GET", "POST"])
def preferences(request: PageRequest) -> HttpResponse:
    form = PreferencesForm(request)
    if form.is_valid():
        change_preferences(request.member, **form.cleaned_data)
        messages.success(request, _("Saved."))
        return to(request, "preferences")
    context = {"form": form, "sends_mail": sends_mail()}
    return render(request, "inbox/preferences.html", context)
