from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="job", name="stopping", field=models.BooleanField(db_default=False)
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("state", "running"), ("stopping", True), _connector="OR"),
                fields=["org"],
                name="jobs_in_slots",
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("kind", "import")), fields=["project", "id"], name="imports"
            ),
        ),
    ]
