"""The first release lost track of answers when a configuration changed.

Each project with several versions gets a job that works out its final labels and gold results
again. The scheduler finds the queued jobs.
"""

from typing import Any

from django.db import migrations


def queue_jobs(apps: Any, schema_editor: Any) -> None:
    Job = apps.get_model("jobs", "Job")
    changed = apps.get_model("annotations", "SchemeVersion").objects.filter(number=2)
    orgs = apps.get_model("tenants", "Organization").objects.values_list("pk", flat=True)
    for org in list(orgs):
        schema_editor.execute("SELECT set_config('app.org', %s, true)", [str(org)])
        for project in changed.values_list("project_id", flat=True):
            Job.objects.create(
                org_id=org, project_id=project, kind="resettle", params={"regrade": True}
            )
        # Deferred checks must run while they can still see this organization's rows.
        schema_editor.connection.check_constraints()
    schema_editor.execute("SELECT set_config('app.org', '', true)")


class Migration(migrations.Migration):
    dependencies = [("annotations", "0001_initial"), ("jobs", "0001_initial")]
    operations = [migrations.RunPython(queue_jobs, migrations.RunPython.noop)]
