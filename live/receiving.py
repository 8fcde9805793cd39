"""Storing what was sent before it is acknowledged, within a rate and a backlog."""

import hashlib
import math
import time
from collections.abc import Iterable, Mapping

from django.conf import settings
from django.core.cache import caches

from annotations.models import Rules
from live.background import wake_assembler
from live.models import Piece
from live.otlp import Sent
from live.selectors import backlog_of
from tenants.errors import Refused
from tenants.models import Project
from tenants.prepared import run
from traceformats.limits import MB

# Python's exporter gives up after ten seconds, so a longer wait would lose spans.
WINDOW_SECONDS = 3
_RECORD = "record"


class TryLater(Refused):
    status = 503
    wait = WINDOW_SECONDS


class TooFast(TryLater):
    status = 429


def refuse_if_busy(project: Project) -> None:
    """Before the body is read."""
    local, allowed = caches["local"], settings.PRM_LIVE_MB_PER_SECOND
    if local.get(_window(project), 0) >= allowed * MB * WINDOW_SECONDS:
        refusal = TooFast(f"An organization may send {allowed:g} MB a second. Try again shortly.")
        refusal.wait = math.ceil(WINDOW_SECONDS - time.time() % WINDOW_SECONDS)
        raise refusal
    backlog = local.get_or_set(f"live-backlog:{project.pk}", lambda: backlog_of(project), 1)
    traces, size = backlog or (0, 0)
    if traces >= settings.PRM_LIVE_BACKLOG_TRACES or size >= settings.PRM_LIVE_BACKLOG_MB * MB:
        raise TryLater(f"{traces:,} traces are still waiting to be stored. Try again shortly.")


def count_towards_rate(project: Project, size: int) -> None:
    local, key = caches["local"], _window(project)
    local.add(key, 0, 2 * WINDOW_SECONDS)
    local.incr(key, size)


def _window(project: Project) -> str:
    return f"live-rate:{project.org_id}:{int(time.time() // WINDOW_SECONDS)}"


def receive_spans(rules: Rules, traces: Mapping[str, Sent]) -> None:
    if traces:
        _store(rules.project, traces, is_record=False)
        wake_assembler(rules.project, rules.otlp_idle_seconds)


def receive_records(project: Project, records: Iterable[bytes]) -> None:
    """A record is known by its bytes, so sending it again adds nothing."""
    if sent := {hashlib.sha256(one).hexdigest(): Sent("json", {_RECORD: one}) for one in records}:
        _store(project, sent, is_record=True)
        wake_assembler(project, 0)


def _store(project: Project, traces: Mapping[str, Sent], *, is_record: bool) -> None:
    keys = sorted(traces)  # every writer locks arrivals in this order
    sizes = [traces[key].size for key in keys]
    packed = [traces[key].packed() for key in keys]
    named = (traces[key].about.get("conversation", "") for key in keys)
    conversations = [name and hashlib.sha256(name.encode()).hexdigest()[:32] for name in named]
    rows = run(
        """INSERT INTO live_arrival AS old
             (org_id, project_id, is_record, last_at, key, conversation, received_bytes)
           SELECT %s, %s, %s, clock_timestamp(), * FROM unnest(%s::text[], %s::text[], %s::bigint[])
           ON CONFLICT (project_id, key) DO UPDATE SET
             conversation = coalesce(nullif(old.conversation, ''), excluded.conversation),
             received_bytes = old.received_bytes + excluded.received_bytes,
             last_at = excluded.last_at
           RETURNING key, id""",
        [project.org_id, project.pk, is_record, keys, conversations, sizes],
    )
    pks = dict(rows)
    run(
        f"INSERT INTO {Piece._meta.db_table} (org_id, arrival_id, size, data)"
        " SELECT %s, * FROM unnest(%s::bigint[], %s::integer[], %b::bytea[])",
        [project.org_id, [pks[key] for key in keys], sizes, packed],
    )
