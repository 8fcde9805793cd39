import pytest
from django.core.exceptions import FieldDoesNotExist
from django.db import DataError, connection, transaction

from annotations.models import Assignment, Trace
from tenants.prepared import AMONG, Select, run, run_among, save
from tenants.rls import tenant

traces_from = Select(Trace, "t.external_id >= %(first)s ORDER BY t.id", ["body", "project"])


def test_a_prepared_query_gives_the_querysets_rows_for_each_calls_own_arguments(world):
    project = world.project(traces=3)
    for _ in range(8):  # Postgres may change to a generic plan after five
        assert [t.external_id for t in traces_from(first="t1")] == ["t1", "t2"]
        assert traces_from(first="u'; --%s") == []
    found, expected = traces_from(first="")[0], world.trace(project)
    assert (found.content, found.project) == (expected.content, project)
    for field in Trace._meta.fields:
        assert getattr(found, field.attname) == getattr(expected, field.attname)


def test_a_list_of_one_is_sent_as_its_item(world):
    world.project(traces=2)
    pks = list(Trace.objects.order_by("pk").values_list("pk", flat=True))
    sql, sent = f"SELECT id FROM annotations_trace WHERE id = {AMONG} ORDER BY id", []
    with connection.execute_wrapper(lambda go, sql, *rest: sent.append(sql) or go(sql, *rest)):
        assert [pk for (pk,) in run_among(sql, pks[1:])] == pks[1:]
        assert [pk for (pk,) in run_among(sql, pks)] == pks
    assert ["ANY" in sql for sql in sent] == [False, True]


def test_a_kept_plan_does_not_keep_its_tenant(world):
    world.project(traces=1)
    for _ in range(8):
        assert len(traces_from(first="")) == 1
    with tenant(world.stranger.org_id):
        assert traces_from(first="") == []


def test_saving_named_fields_leaves_the_others(world):
    held = world.take(world.project(traces=1), world.labeler)
    held.draft, held.reason = {"note": "a\0b 100%s"}, "unsaved"
    save(held, "draft")
    stored = Assignment.objects.get()
    assert (stored.draft, stored.reason) == (held.draft, "")
    assert stored.created_at == held.created_at


def test_saving_takes_a_relation_by_its_name_and_refuses_an_unknown_field(world):
    held = world.take(world.project(traces=1), world.labeler)
    held.member = world.labeler2
    save(held, "member")
    assert Assignment.objects.get().member == world.labeler2
    with pytest.raises(FieldDoesNotExist):
        save(held, "no_such_field")


def test_a_statement_runs_again_with_values_of_other_types_and_after_an_error(world):
    sql = "SELECT 10 / %s::bigint"
    assert [run(sql, [value]) for value in (2, 2**40, "5", None)] == [
        [(n,)] for n in (5, 0, 2, None)
    ]
    with pytest.raises(DataError), transaction.atomic():
        run(sql, [0])
    assert run(sql, [1]) == [(10,)]


@pytest.mark.parametrize(
    "sql",
    ["SELECT length(%s)", "SELECT repeat(left(%s, 1), 99999)", "SELECT %s, generate_series(1, 99)"],
)
def test_a_connection_does_not_hold_on_to_large_values(world, sql):
    run(sql, ["x" * (99_999 if "length" in sql else 1)])
    run("SELECT %s", ["small"])
    kept = connection.connection.kept_cursors
    assert "SELECT %s" in kept and sql not in kept
