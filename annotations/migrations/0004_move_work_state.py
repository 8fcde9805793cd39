"""Leases and paid time move to their shared tables, and pauses and flags get codes."""

from django.db import migrations

from tenants.migrating import in_each_organization

MOVE = in_each_organization(
    """INSERT INTO annotations_reviewerlease (org_id, trace_id, member_id, expires_at, last_active_at)
       SELECT org_id, trace_id, member_id, expires_at, last_active_at FROM annotations_hearing""",
    """INSERT INTO annotations_reviewerlease
         (org_id, trace_id, review_id, member_id, expires_at, last_active_at)
       SELECT r.org_id, a.trace_id, r.id, r.reviewer_id,
         r.taken_at + make_interval(secs => rules.lease_seconds), r.taken_at
       FROM annotations_review r
       JOIN annotations_assignment a ON a.id = r.assignment_id
       JOIN annotations_rules rules ON rules.project_id = r.project_id
       WHERE r.decision = 'pending' AND r.reviewer_id IS NOT NULL AND r.taken_at IS NOT NULL""",
    """INSERT INTO annotations_paidclock (org_id, member_id, paid_from, paid_until)
       SELECT org_id, member_id, max(credited_until), max(credited_until)
       FROM annotations_labeler WHERE credited_until IS NOT NULL GROUP BY 1, 2""",
    """UPDATE annotations_labeler SET
         pause = CASE paused WHEN 'Accuracy fell below the project''s minimum.' THEN 'accuracy'
                 ELSE 'by_lead' END,
         pause_note = CASE WHEN paused IN
           ('Accuracy fell below the project''s minimum.', 'Paused by a lead.') THEN ''
           ELSE paused END
       WHERE paused <> ''""",
    """UPDATE annotations_trace SET
         flag = CASE flag WHEN 'Skipped by everyone' THEN 'skipped'
                WHEN 'Flagged before it was imported' THEN 'imported' ELSE 'reported' END,
         flag_note = CASE WHEN flag IN ('Skipped by everyone', 'Flagged before it was imported')
                THEN '' ELSE flag END
       WHERE flag <> ''""",
    """UPDATE annotations_trace SET purpose_set_at = now() WHERE purpose <> 'work'
         OR id IN (SELECT trace_id FROM annotations_assignment WHERE purpose <> 'work')""",
    # Gold that became work again is now served to those who answered it, wherever they stand.
    "DELETE FROM annotations_cursor",
)


class Migration(migrations.Migration):
    dependencies = [("annotations", "0003_life_of_work")]

    operations = [
        MOVE,
        migrations.RemoveField(model_name="labeler", name="credited_until"),
        migrations.RemoveField(model_name="labeler", name="paused"),
        migrations.RemoveField(model_name="review", name="taken_at"),
        migrations.DeleteModel(name="Hearing"),
    ]
