"""A project's quality settings."""

from typing import Any

from django.core.exceptions import ValidationError

from annotations.models import Quality
from tenants import audit
from tenants.errors import Invalid
from tenants.models import Membership, Project

SETTINGS = (
    *("gold_rate", "min_accuracy", "min_gold"),
    *("serve_practice", "require_test", "pass_mark", "review_rate"),
    "tokens_acknowledge",
)


def quality_of(project: Project) -> Quality:
    return Quality.objects.get_or_create(project=project)[0]


def locked_settings(project: Project) -> dict[str, Any]:
    """The settings, which nobody else can change until the transaction ends."""
    own = Quality.objects.filter(pk=quality_of(project).pk)
    return dict(own.select_for_update(no_key=True).values(*SETTINGS).get())


def change_settings(by: Membership, project: Project, **settings: Any) -> Quality:
    """`settings` are among `SETTINGS`."""
    quality = quality_of(project)
    changes = {name: value for name, value in settings.items() if getattr(quality, name) != value}
    for name, value in changes.items():
        setattr(quality, name, value)
    try:
        quality.clean_fields(exclude=["org", "project", "guidelines"])
    except ValidationError as error:
        raise Invalid({name: texts[0] for name, texts in error.message_dict.items()}) from None
    if changes:
        quality.save(update_fields=list(changes))
        audit.record(by, "quality.settings_changed", project, **changes)
    return quality
