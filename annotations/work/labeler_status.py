"""What a lead decides about one person in a project."""

from typing import Any

from django.utils import timezone

from annotations.models import Assignment, Labeler, Pause, Purpose, Qualification, Rules
from annotations.work.labelers import lock_labeler
from annotations.work.leases import release, set_aside
from tenants import audit
from tenants.models import Membership


def _change(by: Membership, rules: Rules, member: Membership, act: str, **values: Any) -> Labeler:
    labeler = lock_labeler(rules.project, member)
    for name, value in values.items():
        setattr(labeler, name, value)
    labeler.save(update_fields=list(values))
    details: dict[str, Any] = {
        name: values[name] for name in ("cap", "qualification") if name in values
    }
    if "pause" in values:
        details["paused"] = labeler.paused
    audit.record(by, f"labeler.{act}", rules.project, labeler=member.user.email, **details)
    return labeler


def pause(by: Membership, rules: Rules, member: Membership, reason: str = "") -> Labeler:
    """Their seats go to others. Their drafts stay, for the traces that are still free later."""
    labeler = _change(by, rules, member, "paused", pause=Pause.BY_LEAD, pause_note=reason)
    set_aside(rules, member.pk)
    return labeler


def resume(by: Membership, rules: Rules, member: Membership) -> Labeler:
    labeler = lock_labeler(rules.project, member)
    if not labeler.paused:
        return labeler
    return _change(by, rules, member, "resumed", pause="", pause_note="", resumed_at=timezone.now())


def set_cap(by: Membership, rules: Rules, member: Membership, cap: int | None) -> Labeler:
    """None goes back to the project's cap."""
    return _change(by, rules, member, "capped", cap=cap)


def grant(by: Membership, rules: Rules, member: Membership) -> Labeler:
    labeler = _change(by, rules, member, "qualified", qualification=Qualification.GRANTED)
    release(rules, Assignment.objects.filter(member=member, purpose=Purpose.TEST))
    return labeler


def allow_retake(by: Membership, rules: Rules, member: Membership) -> Labeler:
    """They get every test trace again. Their earlier answers stay as revisions."""
    fresh = {"qualification": Qualification.UNTESTED, "test_score": None}
    labeler = _change(by, rules, member, "retake_allowed", **fresh)
    Assignment.objects.filter(project=rules.project, member=member, purpose=Purpose.TEST).delete()
    return labeler
