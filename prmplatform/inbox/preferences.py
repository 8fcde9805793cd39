from datetime import datetime, time, timedelta
from zoneinfo import available_timezones

from django.utils import timezone
from django.utils.translation import gettext as _

from tenants.errors import Invalid
from tenants.models import Membership

MAIL_TIME = time(8)


def next_mail_time(member: Membership) -> datetime:
    now = timezone.now().astimezone(member.zone)
    today = datetime.combine(now.date(), MAIL_TIME, member.zone)
    return today if today > now else today + timedelta(days=1)


def change_preferences(
    member: Membership, time_zone: str | None = None, daily_email: bool | None = None
) -> None:
    """They are the person's, and hold in all of their organizations."""
    user = member.user
    if time_zone and time_zone not in available_timezones():
        raise Invalid({"time_zone": _("Enter a time zone, such as Asia/Singapore.")})
    if time_zone is not None:
        user.time_zone = time_zone
    if daily_email is not None:
        user.daily_email = daily_email
    user.daily_email_at = next_mail_time(member) if user.daily_email else None
    user.save(update_fields=["time_zone", "daily_email", "daily_email_at"])
