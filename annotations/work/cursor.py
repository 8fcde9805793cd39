"""Finding the next free seat without passing again over everything that a labeler has seen.

A cursor moves forward only under the project's shared advisory lock, and back only under the
exclusive one. So a seat that is freed while a cursor moves is either seen by the move or rewinds
it afterwards. Rewind after taking trace locks, never before.
"""

import time
from collections.abc import Sequence

from django.db import connection

from annotations.models.traces import MAX_PRIORITY
from tenants.prepared import run

START, END = -(2**62), 2**62
_MOST_BEHIND = 100  # traces. Passing these again costs less than moving a cursor at each claim.
_PAUSES = (0.01, 0.02, 0.04, 0.08, 0.15, 0.2, 0.25, 0.25)  # seconds

# Whoever answered a trace as gold or in the test was not told the answer, and may still vote on it.
_HAS_IT = "a.trace_id = t.id AND NOT (a.stage = 'submitted' AND a.purpose IN ('gold', 'test'))"


def _takeable(start: str, teams: str) -> str:
    return f"""
        FROM annotations_trace t
        WHERE t.project_id = %(project)s AND t.seats > 0
          AND (t.rank, t.id) >= ({start}) AND t.rank < %(before)s::bigint
          AND (t.team_id IS NULL OR t.team_id = ANY({teams}))
          AND NOT EXISTS (SELECT FROM annotations_assignment a
                          WHERE {_HAS_IT} AND a.member_id = %(member)s OFFSET 0)
          AND (t.votes = 0 OR NOT EXISTS ( -- an imported vote has no assignment
                 SELECT FROM annotations_annotation v
                 WHERE v.trace_id = t.id AND v.kind = 'human' AND v.counts AND %(member)s = (
                   SELECT member_id FROM annotations_source WHERE id = v.source_id) OFFSET 0))
        ORDER BY t.rank, t.id LIMIT 1"""


_WAS = f"""was AS MATERIALIZED (
      SELECT mine.teams, coalesce(c.rank, {START}) AS rank, coalesce(c.position, 0) AS position
      FROM (SELECT array(SELECT team_id FROM tenants_teammember
                         WHERE member_id = %(member)s ORDER BY 1) AS teams OFFSET 0) mine
      LEFT JOIN annotations_cursor c
        ON c.project_id = %(project)s AND c.member_id = %(member)s AND c.teams = mine.teams)"""
_FROM_CURSOR = _takeable(
    "(SELECT rank FROM was), (SELECT position FROM was)", "(SELECT teams FROM was)::bigint[]"
)
_CLAIM = f"""
    WITH {_WAS}
    UPDATE annotations_trace SET seats = seats - 1
    WHERE id = (SELECT t.id {_FROM_CURSOR} FOR NO KEY UPDATE OF t SKIP LOCKED)
    RETURNING id, (rank, id - {_MOST_BEHIND}) > (SELECT rank, position FROM was)"""
# It takes no lock on a trace, so the cursor never passes one that is merely locked.
_ADVANCE = f"""
    WITH {_WAS},
    place AS (
      SELECT was.teams, coalesce(first.rank, {END}) AS rank, coalesce(first.id, 0) AS position
      FROM was LEFT JOIN LATERAL (
        SELECT t.rank, t.id {_takeable("was.rank, was.position", "was.teams")}) first ON true),
    moved AS (
      INSERT INTO annotations_cursor (org_id, project_id, member_id, rank, position, teams)
      SELECT %(org)s, %(project)s, %(member)s, place.rank, place.position, place.teams
      FROM place, was
      WHERE %(may_move)s AND (place.rank, place.position) <> (was.rank, was.position)
      ON CONFLICT (project_id, member_id) DO UPDATE
      SET rank = excluded.rank, position = excluded.position, teams = excluded.teams)
    SELECT rank FROM place"""


def take_seat(org_pk: int, project_pk: int, member_pk: int, gated: bool = False) -> int | None:
    """Lock the first trace that this person may take, and take one of its seats.

    If every candidate is locked, one may still keep a seat: ten people ask at once for the last
    trace. Waiting on the lock could deadlock, since the caller may hold the trace they submitted.
    """
    who = {"project": project_pk, "member": member_pk, "before": _end(gated)}
    for pause in (*_PAUSES, 0):
        for trace_pk, is_behind in run(_CLAIM, who):
            if is_behind:
                _advance(org_pk, project_pk, member_pk)
            return int(trace_pk)
        if not has_free_seat(org_pk, project_pk, member_pk, gated):
            break
        time.sleep(pause)
    return None


def has_free_seat(org_pk: int, project_pk: int, member_pk: int, gated: bool = False) -> bool:
    return _advance(org_pk, project_pk, member_pk) < _end(gated)


def _end(gated: bool) -> int:
    """Of a gated queue only the front is served. A cursor stops at the traces behind that."""
    return -MAX_PRIORITY if gated else END


def _advance(org_pk: int, project_pk: int, member_pk: int) -> int:
    """Move their cursor to the first trace that they may take, and return its rank."""
    who = {"org": org_pk, "project": project_pk, "member": member_pk}
    [(may_move,)] = run("SELECT pg_try_advisory_xact_lock_shared(%(project)s)", who)
    [(rank,)] = run(_ADVANCE, who | {"may_move": may_move, "before": END})
    return int(rank)


def rewind_to(project_pk: int, priority: int, position: int) -> None:
    """Move every cursor back to a place in the queue, as new traces need."""
    run("SELECT pg_advisory_xact_lock(%s::bigint)", [project_pk])
    run(
        """UPDATE annotations_cursor SET rank = %(rank)s, position = %(position)s
           WHERE project_id = %(project)s AND (rank, position) > (%(rank)s, %(position)s)""",
        {"project": project_pk, "rank": -priority, "position": position},
    )


def rewind_for(project_pk: int, trace_pks: Sequence[int]) -> None:
    """After these traces got a seat, a priority or a team: rewind those who could take one."""
    with connection.cursor() as db:
        db.execute("SELECT pg_advisory_xact_lock(%s)", [project_pk])
        db.execute(
            f"""UPDATE annotations_cursor c SET rank = first.rank, position = first.id
               FROM annotations_cursor own, LATERAL (
                 SELECT t.rank, t.id FROM annotations_trace t
                 WHERE t.id = ANY(%(traces)s) AND t.seats > 0 AND NOT EXISTS (
                   SELECT FROM annotations_assignment a
                   WHERE {_HAS_IT} AND a.member_id = own.member_id OFFSET 0)
                 ORDER BY t.rank + 0, t.id LIMIT 1) first
               WHERE own.project_id = %(project)s AND c.id = own.id
                 AND (c.rank, c.position) > (first.rank, first.id)""",
            {"project": project_pk, "traces": list(trace_pks)},
        )
