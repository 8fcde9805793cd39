"""Files that hold a reason written for staff are no longer offered to clients."""

from django.db import migrations

from tenants.migrating import in_each_organization


class Migration(migrations.Migration):
    dependencies = [
        ("exports", "0003_name_the_traces_of_snapshots"),
        ("annotations", "0001_initial"),
    ]

    operations = [
        in_each_organization(
            """UPDATE exports_export x SET for_leads = true
               WHERE format = 'annotations' AND folder <> '' AND NOT for_leads AND EXISTS (
                 SELECT FROM exports_entry e, unnest(e.revision_pks) pk, annotations_revision r
                 WHERE e.export_id = x.id AND e.left_out = '' AND r.id = abs(pk)
                   AND length(r.reason) > 2)"""  # JSON: an empty text is its two quotes
        )
    ]
