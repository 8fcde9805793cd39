from collections.abc import Sequence

from django.db import connection

from annotations.rules import rules_in
from annotations.work.gate import notice_change


def delete_traces(pks: Sequence[int]) -> int:
    """Delete traces with all that hangs on them. Postgres cascades; Django would load each row."""
    with connection.cursor() as db:
        sql = "DELETE FROM annotations_trace WHERE id = ANY(%s) RETURNING project_id"
        db.execute(sql, [list(pks)])
        projects = [pk for (pk,) in db.fetchall()]
    for rules in rules_in().filter(project_id__in=set(projects)).exclude(gate=""):
        notice_change(rules)
    return len(projects)
