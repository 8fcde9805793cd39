from django.db import migrations

import tenants.fields


class Migration(migrations.Migration):
    dependencies = [
        ("exports", "0005_named_datasets"),
    ]

    operations = [
        migrations.AddField(
            model_name="entry",
            name="updates",
            field=tenants.fields.JSONText(null=True),
        ),
    ]
