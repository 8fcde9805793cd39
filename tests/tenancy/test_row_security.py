import pytest
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.db import IntegrityError, ProgrammingError, connection, transaction

from annotations.models import Revision, SchemeVersion, Trace, TraceBody
from tenants.models import Project, ProjectAccess, Team, TenantModel
from tenants.rls import check_role, tenant
from tests.world import World, first_error

# Read before a tenant is known. Adding one here needs a reason as good as that.
OUTSIDE = {"user", "organization", "membership", "token", "invitation"}
HASHES_ONLY = "annotations_wordset"  # Postgres uses no text index under row-level security
LIBRARIES = ("account_", "auth_", "django_", "mfa_", "socialaccount_")


def rows(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall()


def test_every_table_but_a_short_list_is_under_forced_row_security(db):
    unguarded = rows(
        """SELECT relname FROM pg_class c
           WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace
           AND NOT (relrowsecurity AND relforcerowsecurity
                    AND EXISTS (SELECT FROM pg_policy WHERE polrelid = c.oid))"""
    )
    ours = {name for (name,) in unguarded if not name.startswith(LIBRARIES)}
    assert ours == {f"tenants_{name}" for name in OUTSIDE} | {HASHES_ONLY}


def test_every_key_of_a_tenant_table_includes_the_organization(db):
    keys = rows(
        "SELECT conrelid::regclass::text, pg_get_constraintdef(oid) FROM pg_constraint"
        " WHERE contype = 'f'"
    )
    found = {(table, text.partition(" REFERENCES")[0]) for table, text in keys}
    wanted = {
        (model._meta.db_table, f"FOREIGN KEY (org_id, {field.column})")
        for model in apps.get_models()
        if issubclass(model, TenantModel)
        for field in model._meta.fields
        if field.is_relation and field.name != "org"
    }
    assert wanted
    assert wanted - found == set()


def test_every_tenant_table_reaches_its_organization_by_keys_that_cannot_be_null(db):
    keys = rows(
        """SELECT conrelid::regclass::text, confrelid::regclass::text FROM pg_constraint
           WHERE contype = 'f' AND conkey[1] = (
             SELECT attnum FROM pg_attribute WHERE attrelid = conrelid AND attname = 'org_id')
           AND NOT EXISTS (SELECT FROM pg_attribute
             WHERE attrelid = conrelid AND attnum = ANY(conkey) AND NOT attnotnull)"""
    )
    anchored = {"tenants_organization"}
    while more := {table for table, target in keys if target in anchored} - anchored:
        anchored |= more
    tables = {model._meta.db_table for model in apps.get_models() if issubclass(model, TenantModel)}
    assert tables - anchored == set()


def test_no_tenant_sees_no_rows_and_a_nested_one_gives_the_outer_back(db):
    world = World()
    world.project(traces=1)
    assert not Trace.objects.exists()
    with world.tenant():
        with tenant(world.stranger.org_id):
            assert not Trace.objects.exists()
        assert Trace.objects.exists()
        with pytest.raises(ZeroDivisionError), tenant(world.stranger.org_id):
            raise ZeroDivisionError
        assert Trace.objects.exists()
    assert not Trace.objects.exists()


def test_a_connection_forgets_its_tenant_at_the_commit(live_world):
    live_world.project()
    assert not Project.objects.exists()


def test_a_row_can_neither_be_put_in_nor_point_into_another_organization(world):
    with pytest.raises(ProgrammingError, match="row-level security"), transaction.atomic():
        Team.objects.create(org=world.stranger.org, name="Theirs")
    project = world.project()
    with pytest.raises(IntegrityError, match="member"), transaction.atomic():
        ProjectAccess.objects.create(project=project, member=world.stranger)
        connection.check_constraints()


@pytest.mark.parametrize("door", ["page", "rest"])
def test_a_request_that_fails_leaves_nothing_behind(world, monkeypatch, door):
    monkeypatch.setattr("tenants.audit.record", lambda *args, **details: 1 / 0)
    client, url = world.browser(world.lead), "/o/acme/teams/"
    if door == "rest":
        client, url = world.api(world.lead).client, "/api/v1/orgs/acme/teams/"
    client.raise_request_exception = False
    assert client.post(url, {"name": "Night"}, **as_json(door)).status_code == 500
    assert not Team.objects.exists()


def as_json(door):
    return {"content_type": "application/json"} if door == "rest" else {}


def test_a_role_that_bypasses_row_security_is_refused(db):
    check_role()
    [(name,)] = rows("SELECT rolname FROM pg_roles WHERE rolsuper LIMIT 1")

    def as_if_superuser(execute, sql, *rest):
        return execute(sql.replace("current_user", f"'{name}'"), *rest)

    with connection.execute_wrapper(as_if_superuser), pytest.raises(ImproperlyConfigured):
        check_role()


def test_bodies_versions_and_revisions_never_change(world):
    world.label(world.project(traces=1), world.labeler, first_error(0))
    for model, change in (
        (TraceBody, {"data": b""}),
        (SchemeVersion, {"text": ""}),
        (Revision, {"first_error": 2}),
    ):
        with pytest.raises(IntegrityError, match="never change"), transaction.atomic():
            model.objects.update(**change)
