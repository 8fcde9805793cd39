import django.db.models.deletion
from django.db import migrations, models

import tenants.constraints
import tenants.rls


class Migration(migrations.Migration):
    dependencies = [
        ("annotations", "0002_settle_again_after_renames"),
        ("jobs", "0001_initial"),
        ("tenants", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="assignment",
            name="edition",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="assignment",
            name="writer",
            field=models.CharField(blank=True, default="", max_length=64),
        ),
        migrations.AddField(
            model_name="labeler",
            name="pause",
            field=models.CharField(
                blank=True,
                choices=[
                    ("by_lead", "Paused by a lead."),
                    ("accuracy", "Accuracy fell below the project's minimum."),
                ],
                default="",
                max_length=16,
            ),
        ),
        migrations.AddField(
            model_name="labeler",
            name="pause_note",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="trace",
            name="flag_note",
            field=models.TextField(db_default=""),
        ),
        migrations.AddField(
            model_name="trace",
            name="purpose_set_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="trace",
            name="flag",
            field=models.TextField(
                choices=[
                    ("reported", "Reported as broken"),
                    ("skipped", "Skipped by everyone"),
                    ("imported", "Flagged before it was imported"),
                ],
                db_default="",
            ),
        ),
        migrations.CreateModel(
            name="PaidClock",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("paid_from", models.DateTimeField()),
                ("paid_until", models.DateTimeField()),
                (
                    "member",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.membership",
                    ),
                ),
                (
                    "org",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        default=tenants.rls.current_org,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.organization",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Reimport",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "org",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        default=tenants.rls.current_org,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.organization",
                    ),
                ),
                (
                    "trace",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotations.trace",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReviewerLease",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("expires_at", models.DateTimeField(null=True)),
                ("last_active_at", models.DateTimeField(null=True)),
                (
                    "member",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.membership",
                    ),
                ),
                (
                    "org",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        default=tenants.rls.current_org,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.organization",
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotations.review",
                    ),
                ),
                (
                    "trace",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotations.trace",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="paidclock",
            constraint=models.UniqueConstraint(
                fields=("org", "id"), name="annotations_paidclock_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="paidclock",
            constraint=tenants.constraints.RowSecurity(name="annotations_paidclock_tenant"),
        ),
        migrations.AddConstraint(
            model_name="paidclock",
            constraint=tenants.constraints.SameOrgKey(
                field="member", name="annotations_paidclock_member_fk", on_delete="NO ACTION"
            ),
        ),
        migrations.AddConstraint(
            model_name="reimport",
            constraint=models.UniqueConstraint(fields=("trace", "job"), name="one_reimport"),
        ),
        migrations.AddConstraint(
            model_name="reimport",
            constraint=models.UniqueConstraint(
                fields=("org", "id"), name="annotations_reimport_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="reimport",
            constraint=tenants.constraints.RowSecurity(name="annotations_reimport_tenant"),
        ),
        migrations.AddConstraint(
            model_name="reimport",
            constraint=tenants.constraints.SameOrgKey(
                field="trace", name="annotations_reimport_trace_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="reimport",
            constraint=tenants.constraints.SameOrgKey(
                field="job", name="annotations_reimport_job_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="reviewerlease",
            constraint=models.UniqueConstraint(
                fields=("trace", "review", "member"),
                name="one_reviewer_lease",
                nulls_distinct=False,
            ),
        ),
        migrations.AddConstraint(
            model_name="reviewerlease",
            constraint=models.UniqueConstraint(
                fields=("org", "id"), name="annotations_reviewerlease_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="reviewerlease",
            constraint=tenants.constraints.RowSecurity(name="annotations_reviewerlease_tenant"),
        ),
        migrations.AddConstraint(
            model_name="reviewerlease",
            constraint=tenants.constraints.SameOrgKey(
                field="trace", name="annotations_reviewerlease_trace_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="reviewerlease",
            constraint=tenants.constraints.SameOrgKey(
                field="review", name="annotations_reviewerlease_review_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="reviewerlease",
            constraint=tenants.constraints.SameOrgKey(
                field="member", name="annotations_reviewerlease_member_fk", on_delete="NO ACTION"
            ),
        ),
    ]
