from typing import Any

import django.core.validators
from django.db import migrations, models

import judges.providers
import tenants.fields
from tenants.rls import tenant

# A run's answer is the last revision that its judge wrote before the next run began.
KEEP_ANSWERS = """
    UPDATE judges_reply p SET (answer, revision_pk) = (
        SELECT r.content, r.id FROM annotations_annotation a
        JOIN annotations_revision r ON r.annotation_id = a.id
        WHERE a.trace_id = p.trace_id AND a.source_id = j.source_id
            AND r.version_id = run.version_id AND r.created_at < COALESCE(
                (SELECT min(later.created_at) FROM judges_judgerun later
                 WHERE later.judge_id = j.id AND later.id > run.id AND NOT later.trial),
                'infinity')
        ORDER BY r.id DESC LIMIT 1)
    FROM judges_judgerun run JOIN judges_judge j ON j.id = run.judge_id
    WHERE run.id = p.run_id AND NOT run.trial AND p.status = 'answered'
"""


def keep_answers(apps: Any, editor: Any) -> None:
    for org in apps.get_model("tenants", "Organization").objects.values_list("pk", flat=True):
        with tenant(org):
            editor.execute(KEEP_ANSWERS)


class Migration(migrations.Migration):
    dependencies = [
        ("judges", "0002_target"),
    ]

    operations = [
        migrations.AddField(
            model_name="judge",
            name="input_price",
            field=models.FloatField(
                blank=True,
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(1000000000),
                ],
                verbose_name="Price per million input tokens",
            ),
        ),
        migrations.AddField(
            model_name="judge",
            name="output_price",
            field=models.FloatField(
                blank=True,
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(1000000000),
                ],
                verbose_name="Price per million output tokens",
            ),
        ),
        migrations.AddField(
            model_name="judge",
            name="provider",
            field=models.CharField(
                choices=judges.providers.provider_choices,
                default="other",
                max_length=20,
                verbose_name="Provider",
            ),
        ),
        migrations.AddField(
            model_name="judgerun",
            name="estimated_tokens",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="judgerun",
            name="input_price",
            field=models.FloatField(
                blank=True,
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(1000000000),
                ],
                verbose_name="Price per million input tokens",
            ),
        ),
        migrations.AddField(
            model_name="judgerun",
            name="input_tokens",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="judgerun",
            name="labeled",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="judgerun",
            name="measured",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="judgerun",
            name="output_price",
            field=models.FloatField(
                blank=True,
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(1000000000),
                ],
                verbose_name="Price per million output tokens",
            ),
        ),
        migrations.AddField(
            model_name="judgerun",
            name="provider",
            field=models.CharField(
                choices=judges.providers.provider_choices,
                default="other",
                max_length=20,
                verbose_name="Provider",
            ),
        ),
        migrations.AddField(
            model_name="judgerun",
            name="reuse_only",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="reply",
            name="answer",
            field=tenants.fields.JSONText(null=True),
        ),
        migrations.AddField(
            model_name="reply",
            name="reused",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="reply",
            name="revision_pk",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="reply",
            name="shortened",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="reply",
            name="windows",
            field=models.PositiveIntegerField(default=1),
        ),
        migrations.AlterField(
            model_name="judge",
            name="context_tokens",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="A longer trace is judged in windows. Empty: when the server refuses it.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(256),
                    django.core.validators.MaxValueValidator(100000000),
                ],
                verbose_name="Context size in tokens",
            ),
        ),
        migrations.AlterField(
            model_name="judgerun",
            name="context_tokens",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="A longer trace is judged in windows. Empty: when the server refuses it.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(256),
                    django.core.validators.MaxValueValidator(100000000),
                ],
                verbose_name="Context size in tokens",
            ),
        ),
        migrations.RunPython(keep_answers, migrations.RunPython.noop),
    ]
