"""The busy pages of a project in which one labeler has run far ahead."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.speed.ours import Ours, all_correct
from benchmarks.speed.work import small_records

_PAGES = {"Dashboard": "", "Trace table": "traces/", "Dispute list": "disputes/"}
# Labeling 200,000 traces one by one would take an hour, so one real submit is copied in SQL.
_COPY = """
    INSERT INTO annotations_{table} SELECT copy.* FROM annotations_{table} original, seen,
      jsonb_populate_record(original, jsonb_build_object('id', seen.id + 1e9::bigint, {links})) copy
    WHERE original.id = (SELECT max(id) FROM annotations_{table} WHERE id < 1e9)"""
_OWN = "seen.id + 1e9::bigint"
_LINKS = {
    "assignment": f"'trace_id', seen.id, 'annotation_id', {_OWN}",
    "annotation": f"'trace_id', seen.id, 'current_id', {_OWN}",
    "revision": f"'annotation_id', {_OWN}",
}


def _run_ahead(ours: Ours, seen: int) -> None:
    """The first labeler has voted on `seen` traces. One in twenty of them is disputed."""
    with ours.database() as db:
        with db.transaction():
            db.execute(
                """CREATE TEMP TABLE seen AS SELECT t.id FROM annotations_trace t
                   JOIN tenants_project p ON p.id = t.project_id
                   WHERE p.slug = %s AND t.seats = 2 ORDER BY t.id LIMIT %s""",
                [ours.slug, seen],
            )
            for table, links in _LINKS.items():
                db.execute(_COPY.format(table=table, links=links).encode())
            chosen = "FROM seen WHERE seen.id = t.id"
            db.execute(f"UPDATE annotations_trace t SET votes = 1, seats = 1 {chosen}".encode())
            disputed = "votes = 2, seats = 0, status = 'disputed'"
            db.execute(
                f"UPDATE annotations_trace t SET {disputed} {chosen} AND mod(t.id, 20) = 0".encode()
            )
        db.execute("VACUUM ANALYZE")
        db.execute("CHECKPOINT")


def _ms(action: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    response = action()
    return (time.perf_counter() - started) * 1000, response


def busy_pages(ours: Ours, traces: int) -> Callable[[], dict[str, float]]:
    """Fill a project, a fifth of it seen by one labeler. The result times each page once."""
    ours.fill(f"small-{traces}", small_records(traces))
    ours.skip_index()
    api, base = ours.rest(ours.labelers[0]), f"projects/{ours.slug}/"
    lead = ours.browser(ours.lead)

    def take_and_submit() -> dict[str, float]:
        waited, taken = _ms(lambda: api.post(f"{base}queue/next/").raise_for_status().json())
        path, body = f"{base}assignments/{taken['id']}/submit/", {"annotations": all_correct(3)}
        submitted, _ = _ms(lambda: api.post(path, json=body).raise_for_status())
        return {"Next": waited, "Submit": submitted}

    def visit(path: str) -> None:
        lead.get(ours.page(path)).raise_for_status()

    take_and_submit()
    _run_ahead(ours, traces // 5)

    def time_each() -> dict[str, float]:
        times = take_and_submit()
        times["Submit and next, on the page"], _ = _ms(ours.labeler(0))
        take_and_submit()  # the trace that the page was given, so that the next round claims anew
        return times | {name: _ms(partial(visit, path))[0] for name, path in _PAGES.items()}

    return time_each
