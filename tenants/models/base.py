"""The base of every table that belongs to an organization."""

from typing import Any

from django.db import models
from django.db.backends.utils import truncate_name
from django.db.models.base import ModelBase

from tenants.constraints import RowSecurity, SameOrgKey
from tenants.models.accounts import Organization
from tenants.rls import current_org

_ON_DELETE = {models.CASCADE: "CASCADE", models.SET_NULL: "SET NULL"}


class Tenancy(ModelBase):
    """Adds row-level security to a model, and turns its foreign keys into composite ones."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        model: Any = super().__new__(cls, *args, **kwargs)
        meta = model._meta
        if meta.abstract:
            return model
        table = meta.db_table
        rules: list[models.BaseConstraint] = [RowSecurity(name=f"{table}_tenant")]
        if model.can_be_pointed_at:
            rules.append(models.UniqueConstraint(fields=["org", meta.pk.name], name=f"{table}_key"))
        for field in meta.local_fields:
            if field.is_relation and field.name != "org":
                field.db_constraint = False
                name = truncate_name(f"{table}_{field.name}_fk", 63)
                action = _ON_DELETE.get(field.remote_field.on_delete, "NO ACTION")
                rules.append(SameOrgKey(name=name, field=field.name, on_delete=action))
                if not field.null:  # which proves that the organization exists, in one check less
                    meta.get_field("org").db_constraint = False
        meta.constraints = meta.original_attrs["constraints"] = [*meta.constraints, *rules]
        return model


class TenantModel(models.Model, metaclass=Tenancy):
    """Its foreign keys may point at other tenant models and at `Membership`."""

    can_be_pointed_at = True  # which takes an index

    org = models.ForeignKey(
        Organization, models.PROTECT, default=current_org, db_index=False, related_name="+"
    )

    class Meta:
        abstract = True
