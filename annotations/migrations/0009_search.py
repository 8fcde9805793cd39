import django.contrib.postgres.fields
import django.contrib.postgres.functions
import django.contrib.postgres.indexes
import django.db.models.deletion
from django.db import migrations, models

import annotations.models.search
import tenants.constraints
import tenants.fields
import tenants.rls


class Migration(migrations.Migration):
    dependencies = [
        ("annotations", "0008_samples"),
        ("jobs", "0001_initial"),
        ("tenants", "0002_invitation_mail_failed"),
    ]

    operations = [
        migrations.CreateModel(
            name="IndexBacklog",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "traces",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), size=None
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="WordOrder",
            fields=[
                (
                    "trace",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="annotations.trace",
                    ),
                ),
                ("text", models.TextField()),
                ("notes", models.TextField()),
                ("text_words", models.IntegerField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="WordSet",
            fields=[
                (
                    "trace",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="annotations.trace",
                    ),
                ),
                ("org_id", models.BigIntegerField()),
                (
                    "hashes",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.IntegerField(), size=None
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="rules",
            name="search_key",
            field=models.UUIDField(
                db_default=django.contrib.postgres.functions.RandomUUID(), editable=False
            ),
        ),
        migrations.AddField(
            model_name="trace",
            name="failed_calls",
            field=models.PositiveIntegerField(db_default=0),
        ),
        migrations.AddField(
            model_name="trace",
            name="more_facets",
            field=models.JSONField(db_default={}),
        ),
        migrations.AddField(
            model_name="trace",
            name="reward",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="trace",
            name="tools",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.TextField(), db_default=[], size=None
            ),
        ),
        migrations.AddField(
            model_name="trace",
            name="updates",
            field=tenants.fields.JSONText(null=True),
        ),
        migrations.AddIndex(
            model_name="trace",
            index=models.Index(
                condition=models.Q(("reward__isnull", False)),
                fields=["project", "reward", "id"],
                name="trace_reward",
            ),
        ),
        migrations.AddIndex(
            model_name="trace",
            index=models.Index(fields=["project", "task_key"], name="trace_task"),
        ),
        migrations.AddField(
            model_name="indexbacklog",
            name="org",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                default=tenants.rls.current_org,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tenants.organization",
            ),
        ),
        migrations.AddField(
            model_name="indexbacklog",
            name="project",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="tenants.project",
            ),
        ),
        migrations.AddField(
            model_name="wordorder",
            name="org",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                default=tenants.rls.current_org,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tenants.organization",
            ),
        ),
        migrations.AddIndex(
            model_name="wordset",
            index=django.contrib.postgres.indexes.GinIndex(fields=["hashes"], name="word_hashes"),
        ),
        migrations.AddConstraint(
            model_name="wordset",
            constraint=tenants.constraints.SameOrgKey(
                field="trace", name="word_set_trace_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="wordset",
            constraint=annotations.models.search.FindsWords(name="traces_with_words"),
        ),
        migrations.AddConstraint(
            model_name="indexbacklog",
            constraint=models.UniqueConstraint(
                fields=("org", "id"), name="annotations_indexbacklog_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="indexbacklog",
            constraint=tenants.constraints.RowSecurity(name="annotations_indexbacklog_tenant"),
        ),
        migrations.AddConstraint(
            model_name="indexbacklog",
            constraint=tenants.constraints.SameOrgKey(
                field="project", name="annotations_indexbacklog_project_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="wordorder",
            constraint=models.UniqueConstraint(
                fields=("org", "trace"), name="annotations_wordorder_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="wordorder",
            constraint=tenants.constraints.RowSecurity(name="annotations_wordorder_tenant"),
        ),
        migrations.AddConstraint(
            model_name="wordorder",
            constraint=tenants.constraints.SameOrgKey(
                field="trace", name="annotations_wordorder_trace_fk", on_delete="CASCADE"
            ),
        ),
    ]
