"""Lets a `since` export name a removed trace, also after an export that is already stored."""

from typing import Any

from django.db import migrations

from tenants.rls import tenant


def name_traces(apps: Any, editor: Any) -> None:
    for org in apps.get_model("tenants", "Organization").objects.values_list("pk", flat=True):
        with tenant(org):
            editor.execute(
                "UPDATE exports_entry e SET external_id = t.external_id"
                " FROM annotations_trace t WHERE t.id = e.trace_pk"
            )


class Migration(migrations.Migration):
    dependencies = [("exports", "0002_since_chains"), ("annotations", "0001_initial")]
    operations = [migrations.RunPython(name_traces, migrations.RunPython.noop)]
