"""Creating organizations and the people in them."""

from allauth.mfa.models import Authenticator
from django.core.exceptions import ValidationError
from django.db import transaction

from tenants import audit
from tenants.errors import Invalid
from tenants.models import Membership, Organization, User
from tenants.rls import tenant
from tenants.roles import Role
from tenants.tokens import create_token


@transaction.atomic
def add_member(email: str, org_slug: str, role: str, password: str | None = None) -> Membership:
    """Put a person in an organization, creating either if it is new. For operators only.

    A new password also ends two-step sign-in, which lets in someone who has lost their codes.
    """
    email = email.strip().lower()
    errors = {}
    for key, model, field, value in (
        ("email", User, "email", email),
        ("org", Organization, "slug", org_slug),
    ):
        try:
            getattr(model, field).field.clean(value, None)
        except ValidationError as error:
            errors[key] = error.messages[0]
    if role not in Role.values:
        errors["role"] = f"Choose one of {', '.join(Role.values)}."
    if errors:
        raise Invalid(errors)

    org, _ = Organization.objects.get_or_create(slug=org_slug, defaults={"name": org_slug})
    user, is_new = User.objects.get_or_create(email=email)
    if is_new or password:
        user.set_password(password)
        user.save()
        Authenticator.objects.filter(user=user).delete()
    member, _ = Membership.objects.update_or_create(
        org=org, user=user, defaults={"role": role, "is_active": True}
    )
    with tenant(org.pk):
        audit.record(None, "member.added", email=email, role=role)
    return member


@transaction.atomic
def add_user(email: str, org_slug: str, role: str, password: str | None = None) -> str:
    """`add_member`, returning a new API token."""
    return create_token(add_member(email, org_slug, role, password), "Command line")[1]
