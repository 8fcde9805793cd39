"""For data migrations, which see no tenant's rows until they name an organization."""

from typing import Any

from django.db import migrations


def in_each_organization(*statements: str) -> migrations.RunPython:
    def forwards(apps: Any, schema_editor: Any) -> None:
        organizations = apps.get_model("tenants", "Organization").objects
        with schema_editor.connection.cursor() as db:
            # Deferred checks would run as the last organization, and block later changes of tables.
            db.execute("SET CONSTRAINTS ALL IMMEDIATE")
            for pk in list(organizations.values_list("pk", flat=True)):
                db.execute("SELECT set_config('app.org', %s, true)", [str(pk)])
                for statement in statements:
                    db.execute(statement)
            db.execute("SELECT set_config('app.org', '', true)")

    return migrations.RunPython(forwards)
