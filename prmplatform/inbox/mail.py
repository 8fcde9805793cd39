"""The daily e-mail: one for each person who wants it, of what is unread and was not yet mailed."""

import logging
from datetime import timedelta

from celery import shared_task
from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import ngettext

from prmplatform.inbox.notices import unread_of
from prmplatform.inbox.preferences import next_mail_time
from tenants.models import User
from tenants.rls import tenant
from tenants.selectors import memberships_of

log = logging.getLogger(__name__)

RETRY_AFTER = timedelta(hours=1)
MOST_LISTED = 30  # for one organization
PER_SWEEP = 20


def start_daily_mails() -> None:
    """A mail server can be slow, so workers talk to it. If one fails, the mail is due again."""
    now = timezone.now()
    due = User.objects.filter(daily_email=True, is_active=True, daily_email_at__lte=now)
    for pk in due.order_by("daily_email_at").values_list("pk", flat=True)[:PER_SWEEP]:
        if due.filter(pk=pk).update(daily_email_at=now + RETRY_AFTER):
            mail_inbox.delay(pk)


@shared_task
def mail_inbox(user_pk: int) -> None:
    try:
        _mail(User.objects.get(pk=user_pk))
    except OSError:
        log.exception("The daily e-mail of user %s could not be sent", user_pk)


def _mail(user: User) -> None:
    members = list(memberships_of(user).select_related("user").order_by("pk"))
    parts, total = [], 0
    for member in members:
        with tenant(member.org_id):
            new = unread_of(member).filter(mailed=False).order_by("-pk")
            if listed := list(new[:MOST_LISTED]):
                count = new.count()
                parts.append((member, listed, count - len(listed)))
                total += count
    if parts and user.daily_email:
        subject = ngettext("%(n)s new item in your inbox", "%(n)s new items in your inbox", total)
        body = render_to_string("inbox/mail.txt", {"parts": parts, "base": settings.PRM_BASE_URL})
        prefix = settings.ACCOUNT_EMAIL_SUBJECT_PREFIX
        send_mail(prefix + subject % {"n": total}, body, None, [user.email])
    for member, listed, _more in parts:
        with tenant(member.org_id):
            unread_of(member).filter(pk__lte=listed[0].pk).update(mailed=True)
    if members:
        User.objects.filter(pk=user.pk).update(daily_email_at=next_mail_time(members[0]))
