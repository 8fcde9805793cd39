"""Queries of the busiest requests, as plain SQL that Postgres plans once per connection.

Building and planning a query cost several times more than running it. Use this only for lookups by
key: a plan that is kept does not adapt to its arguments.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import chain
from operator import length_hint
from types import NoneType
from typing import Any, Generic, TypeVar

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import Field, Model
from django.db.models.base import ModelState
from django.http import Http404
from psycopg.pq import Format

M = TypeVar("M", bound=Model)
Row = TypeVar("Row")
Params = Sequence[Any] | Mapping[str, Any]

AMONG = "ANY(%(pks)s::bigint[])"
# The kinds of value that a field would hand to psycopg unchanged.
_AS_THEY_ARE: dict[type, tuple[type, ...]] = {
    models.ForeignKey: (int, NoneType),
    models.BooleanField: (bool,),
    models.CharField: (str,),
    models.TextField: (str,),
    models.FloatField: (float, NoneType),
    models.DateTimeField: (NoneType,),
}
_KEPT_CURSORS, _KEPT_ROWS, _KEPT_LENGTH = 100, 20, 30_000
# psycopg's compiled loader. Django's own is in Python, and also gives times in UTC.
_TIME = psycopg.adapters.types["timestamptz"].oid
_TIME_LOADER: Any = psycopg.adapters.get_loader(_TIME, Format.TEXT)


def run(sql: str, params: Params) -> list[Any]:
    """The rows of a constant statement. Django's own cursor would inline the values."""
    return _run(connections[DEFAULT_DB_ALIAS], sql, params)


def _run(db: Any, sql: str, params: Params) -> list[Any]:
    if not db.in_atomic_block or db.connection is None:
        db.close_if_health_check_failed()
        db.ensure_connection()
    # A cursor that runs the same statement again knows how to convert its values.
    kept = vars(db.connection).setdefault("kept_cursors", {})
    wrap = db.make_debug_cursor if db.queries_logged else db.make_cursor
    with db.wrap_database_errors:
        sql, cursor = kept.pop(sql, None) or (sql, _cursor(db.connection))
        wrap(cursor).execute(sql, params)
        rows = cursor.fetchall() if cursor.rownumber is not None else []
    # It also holds on to those values.
    values = chain(params.values() if isinstance(params, Mapping) else params, *rows[:_KEPT_ROWS])
    is_small = len(rows) <= _KEPT_ROWS and sum(map(length_hint, values)) <= _KEPT_LENGTH
    if is_small and len(kept) < _KEPT_CURSORS:
        kept[sql] = sql, cursor
    else:
        cursor.close()
    return rows


def _cursor(connection: psycopg.Connection[Any]) -> psycopg.Cursor[Any]:
    cursor = psycopg.Cursor(connection)
    cursor.adapters.register_loader(_TIME, _TIME_LOADER)
    return cursor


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
            (field.attname, convert)
            for field in self.fields
            if (convert := getattr(field, "from_db_value", None))
        ]

    def instance(self, row: Iterator[Any], db: Any) -> Any:
        """Made as unpickling does it: `Model.__init__` would cost more than the query."""
        values = dict(zip(self.names, row, strict=False))
        for name, convert in self.converters:
            values[name] = convert(values[name], None, db)
        made = self.model.__new__(self.model)
        made.__dict__ = values
        made._state = state = ModelState()
        state.adding, state.db, state.fields_cache = False, DEFAULT_DB_ALIAS, {}
        return made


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
        db = connections[DEFAULT_DB_ALIAS]
        return [self._instance(iter(row), db) for row in _run(db, self._plan[0], params)]

    def _instance(self, row: Iterator[Any], db: Any) -> Any:
        made = {path: table.instance(row, db) for path, table in self._plan[1].items()}
        for path in self.joined:
            above, _, name = path.rpartition("__")
            made[above]._state.fields_cache[name] = made[path]
        return made[""]


def _columns(model: type[Model]) -> list[Any]:
    return [f for f in model._meta.get_fields() if isinstance(f, Field) and f.column]


def save(row: Model, *names: str) -> None:
    """As `row.save()`, or with `names` as `update_fields`, for a model with no generated column."""
    db, adding = connections[DEFAULT_DB_ALIAS], row._state.adding
    fields, insert, update = _saving(type(row), names)
    values = [
        value
        if type(value := field.pre_save(row, adding)) in as_they_are
        else field.get_db_prep_save(value, db)
        for field, as_they_are in fields
    ]
    if adding:
        [(row.pk,)] = _run(db, insert, values)
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    else:
        _run(db, update, [*values, row.pk])


@cache
def _saving(model: type[Model], names: tuple[str, ...]) -> tuple[list[Any], str, str]:
    fields: list[Any] = [model._meta.get_field(name) for name in names]
    fields = fields or [field for field in _columns(model) if not field.primary_key]
    table, slots = model._meta.db_table, ", ".join(["%s"] * len(fields))
    columns = ", ".join(f'"{field.column}"' for field in fields)
    return (
        [(field, _AS_THEY_ARE.get(type(field), ())) for field in fields],
        f"INSERT INTO {table} ({columns}) VALUES ({slots}) RETURNING id",
        f"UPDATE {table} SET ({columns}) = ROW({slots}) WHERE id = %s",
    )


def or_404(rows: list[Row]) -> Row:
    if not rows:
        raise Http404
    return rows[0]
