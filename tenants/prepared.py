"""Queries of the busiest requests, as plain SQL that Postgres plans once per connection.

Building and planning a query cost several times more than running it. Use this only for lookups by
key: a plan that is kept does not adapt to its arguments.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, Generic, TypeVar

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, Model
from django.http import Http404
from psycopg.pq import Format

M = TypeVar("M", bound=Model)
Row = TypeVar("Row")

AMONG = "ANY(%(pks)s::bigint[])"


def run(sql: str, params: Sequence[Any] | Mapping[str, Any], *, binary: bool = False) -> list[Any]:
    """The rows of a constant statement. Django's own cursor would inline the values.

    `binary` is faster for rows of bytes.
    """
    db = connections[DEFAULT_DB_ALIAS]
    db.close_if_health_check_failed()
    db.ensure_connection()
    wrap = db.make_debug_cursor if db.queries_logged else db.make_cursor
    with db.wrap_database_errors, psycopg.Cursor(db.connection) as cursor:
        cursor.format = Format.BINARY if binary else Format.TEXT
        wrap(cursor).execute(sql, params)  # type: ignore[arg-type]
        return cursor.fetchall() if cursor.rownumber is not None else []


def run_among(sql: str, pks: Sequence[int], **params: Any) -> list[Any]:
    """For a statement with `= AMONG`. Postgres plans a list anew each time, but not one item."""
    if len(pks) == 1:
        return run(sql.replace(AMONG, "%(pks)s::bigint"), params | {"pks": pks[0]})
    return run(sql, params | {"pks": list(pks)})


class _Table:
    """A model's columns under an alias, and the way from their values to an instance."""

    def __init__(self, model: type[Model], alias: str) -> None:
        self.model, self.alias = model, alias
        self.fields = _columns(model)
        self.names = [field.attname for field in self.fields]
        self.converters = [
            (index, convert)
            for index, field in enumerate(self.fields)
            if (convert := getattr(field, "from_db_value", None))
        ]

    def instance(self, row: Iterator[Any]) -> Any:
        values = list(islice(row, len(self.fields)))
        for index, convert in self.converters:
            values[index] = convert(values[index], None, connections[DEFAULT_DB_ALIAS])
        return self.model.from_db(DEFAULT_DB_ALIAS, self.names, values)


class Select(Generic[M]):
    """The instances that match `where`, in which the model's table is `t`.

    `joined` is as for `select_related`, for relations that always exist. Each is its own alias.
    """

    def __init__(self, model: type[M], where: str, joined: Sequence[str] = ()) -> None:
        self.model, self.where, self.joined = model, where, joined

    @cached_property
    def _plan(self) -> tuple[str, dict[str, _Table]]:
        tables, source = {"": _Table(self.model, "t")}, f"{self.model._meta.db_table} t"
        for path in self.joined:
            above, _, name = path.rpartition("__")
            parent = tables[above]
            link: Any = parent.model._meta.get_field(name)
            tables[path] = _Table(link.related_model, f'"{path}"')
            own, other = (link.column, "id") if link.concrete else ("id", link.field.column)
            source += f' JOIN {link.related_model._meta.db_table} "{path}"'
            source += f' ON "{path}".{other} = {parent.alias}.{own}'
        columns = (f'{t.alias}."{field.column}"' for t in tables.values() for field in t.fields)
        return f"SELECT {', '.join(columns)} FROM {source} WHERE {self.where}", tables

    def __call__(self, **params: Any) -> list[M]:
        return [self._instance(iter(row)) for row in run(self._plan[0], params)]

    def _instance(self, row: Iterator[Any]) -> Any:
        made = {path: table.instance(row) for path, table in self._plan[1].items()}
        for path in self.joined:
            above, _, name = path.rpartition("__")
            setattr(made[above], name, made[path])
        return made[""]


def _columns(model: type[Model]) -> list[Any]:
    return [f for f in model._meta.get_fields() if isinstance(f, Field) and f.column]


def save(row: Model, *names: str) -> None:
    """As `row.save()`, or with `names` as `update_fields`, for a model with no generated column."""
    meta, db = row._meta, connections[DEFAULT_DB_ALIAS]
    fields: list[Any] = [meta.get_field(name) for name in names]
    fields = fields or [field for field in _columns(type(row)) if not field.primary_key]
    adding = row._state.adding
    values = [field.get_db_prep_save(field.pre_save(row, adding), db) for field in fields]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    slots = ", ".join(["%s"] * len(fields))
    if adding:
        sql = f"INSERT INTO {meta.db_table} ({columns}) VALUES ({slots}) RETURNING id"
        [(row.pk,)] = run(sql, values)
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    else:
        run(
            f"UPDATE {meta.db_table} SET ({columns}) = ROW({slots}) WHERE id = %s",
            [*values, row.pk],
        )


def or_404(rows: list[Row]) -> Row:
    if not rows:
        raise Http404
    return rows[0]
