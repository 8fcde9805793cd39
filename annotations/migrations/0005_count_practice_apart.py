"""Practice and test traces get a count of their own in the work log."""

from django.db import migrations, models

from tenants.migrating import in_each_organization


class Migration(migrations.Migration):
    dependencies = [("annotations", "0004_move_work_state")]

    operations = [
        migrations.AddField(
            model_name="worktime",
            name="practice_traces",
            field=models.PositiveIntegerField(db_default=0),
        ),
        in_each_organization(
            """UPDATE annotations_worktime w
               SET practice_traces = p.traces, traces = w.traces - p.traces, steps = w.steps - p.steps
               FROM (SELECT a.project_id, a.member_id, count(*) AS traces, sum(t.total_steps) AS steps,
                       date_bin('15 minutes', a.finished_at, '2000-01-01T00:00:00Z') AS start
                     FROM annotations_assignment a JOIN annotations_trace t ON t.id = a.trace_id
                     WHERE a.purpose IN ('practice', 'test') AND a.stage = 'submitted'
                     GROUP BY a.project_id, a.member_id, 5) p
               WHERE (w.project_id, w.member_id, w.start) = (p.project_id, p.member_id, p.start)
                 AND w.traces >= p.traces AND w.steps >= p.steps"""
        ),
    ]
