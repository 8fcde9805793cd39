"""Stored `labelers` reports hold working time, which clients may not read."""

from typing import Any

from django.db import migrations

from tenants.rls import tenant


def restrict(apps: Any, editor: Any) -> None:
    reports = apps.get_model("analytics", "Report").objects
    for org in apps.get_model("tenants", "Organization").objects.values_list("pk", flat=True):
        with tenant(org):
            reports.filter(kind="labelers").update(leads_only=True)


class Migration(migrations.Migration):
    dependencies = [("analytics", "0001_initial")]
    operations = [migrations.RunPython(restrict, migrations.RunPython.noop)]
