"""Fast writes and bounded reads under row-level security, which refuses `COPY FROM`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import msgspec
import psycopg
from django.db import connection
from django.db.models import BigIntegerField, Expression, Func, Model, QuerySet

from tenants.prepared import run
from tenants.rls import current_org, tenant

M = TypeVar("M", bound=Model)


def reserve_ids(model: type[Model], count: int) -> list[int]:
    """Primary keys in advance, so that rows which point at each other need no update."""
    return reserve_all({model: count})[0]


def reserve_all(counts: dict[type[Model], int]) -> list[list[int]]:
    """As `reserve_ids`, for several tables in one query."""
    # With the count in a subquery, Postgres keeps one plan for all counts.
    arrays = (
        f"array(SELECT nextval((SELECT pg_get_serial_sequence('{model._meta.db_table}', 'id')"
        "::regclass)) FROM generate_series(1, (SELECT %s::integer)))"
        for model in counts
    )
    return list(run(f"SELECT {', '.join(arrays)}", list(counts.values()))[0])


def insert_rows(model: type[Model], rows: Sequence[dict[str, Any]], **shared: Any) -> None:
    """Insert rows of JSON values, keyed by column. `shared` holds the values common to all.

    It builds no model instances, and so applies no Python defaults.
    """
    if not rows:
        return
    shared["org_id"] = current_org()
    table = model._meta.db_table
    own = ", ".join(f'"{column}"' for column in rows[0])
    common = ", ".join(f'"{column}"' for column in shared)
    run(
        f"INSERT INTO {table} ({own}, {common}) SELECT {own}{', %s' * len(shared)}"
        f" FROM json_populate_recordset(NULL::{table}, %s)",
        [*shared.values(), msgspec.json.encode(rows).decode()],
    )


def array_of(numbers: Iterable[int]) -> str:
    """For a `%s::bigint[]`. A list would be converted item by item."""
    return "{" + ",".join(map(str, numbers)) + "}"


def read_by_keys(sql: str, *keys: Iterable[int]) -> list[tuple[Any, ...]]:
    """The rows of a statement with a `%s::bigint[]` for each of `keys`, which may be thousands.

    Django would have bytes spelt out in hex.
    """
    arrays = list(map(array_of, keys))
    connection.ensure_connection()
    with psycopg.Cursor(connection.connection) as cursor, connection.wrap_database_errors:
        return cursor.execute(sql, arrays, binary=True, prepare=False).fetchall()


def batches(org_id: int, rows: QuerySet[M], size: int = 500) -> Iterator[list[M]]:
    """`rows` by primary key, each batch read in a tenant transaction of its own."""
    last = 0
    while True:
        with tenant(org_id):
            batch = list(rows.filter(pk__gt=last).order_by("pk")[:size])
        if not batch:
            return
        last = batch[-1].pk
        yield batch


def stored_bytes(field: str) -> Func:
    """The size of a text or binary column, which Postgres knows without reading the value."""
    return Func(field, function="octet_length", output_field=BigIntegerField())


def weighed(rows: QuerySet[M], weight: Expression, most: int | None = None) -> list[Any]:
    """The first rows' primary keys, each with its weight in bytes."""
    return list(rows.order_by("pk").values_list("pk", weight)[:most])


def cut(sizes: Iterable[tuple[int, int]], most_rows: int, most_bytes: int) -> Iterator[list[int]]:
    """Groups of keys within both limits. A row that is too large for any group is one itself."""
    group: list[int] = []
    total = 0
    for pk, size in sizes:
        if group and (len(group) == most_rows or total + size > most_bytes):
            yield group
            group, total = [], 0
        group.append(pk)
        total += size
    if group:
        yield group


def key_batches(
    org_id: int, rows: QuerySet[M], weight: Expression, most_rows: int, most_bytes: int
) -> Iterator[list[int]]:
    """As `batches`, but of primary keys, and bounded in bytes too."""
    last = 0
    while True:
        with tenant(org_id):
            sizes = weighed(rows.filter(pk__gt=last), weight, most_rows)
        if not sizes:
            return
        last = sizes[-1][0]
        yield from cut(sizes, most_rows, most_bytes)


def sized_batches(
    org_id: int, rows: QuerySet[M], weight: Expression, most_rows: int, most_bytes: int
) -> Iterator[list[M]]:
    """As `batches`, for rows that bring large values along."""
    for pks in key_batches(org_id, rows, weight, most_rows, most_bytes):
        with tenant(org_id):
            batch = list(rows.filter(pk__in=pks).order_by("pk"))
        yield batch
