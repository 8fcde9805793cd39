from django.db import migrations

from tenants.migrating import in_each_organization


class Migration(migrations.Migration):
    """The indexer then fills in these traces' words, rewards, tools and nested metadata."""

    dependencies = [("annotations", "0009_search")]

    operations = [
        in_each_organization(
            """INSERT INTO annotations_indexbacklog (org_id, project_id, traces, created_at)
               SELECT org_id, project_id, array_agg(id ORDER BY id), now()
               FROM annotations_trace GROUP BY org_id, project_id, id / 200 ORDER BY min(id)"""
        )
    ]
