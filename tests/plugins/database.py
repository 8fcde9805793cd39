"""A throw-away Postgres and file store for each test process, started only when needed."""

import shutil
from unittest.mock import patch
from uuid import uuid4

import pytest
from django.core.cache import caches
from django.db import connection
from django.test import TransactionTestCase

from prmplatform.embedded import postgres
from prmplatform.embedded.folder import DATABASE, DataFolder
from prmplatform.ops.migrating import apply_migrations

FILLED_BY_MIGRATING = {"django_migrations", "django_content_type", "auth_permission"}


def delete_all_rows(admin):
    """After a test that commits. Django's own way, TRUNCATE, makes new files for every table."""
    tables = admin.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    deletions = [f'DELETE FROM "{name}"' for (name,) in tables if name not in FILLED_BY_MIGRATING]
    with admin.transaction():
        admin.execute("SET LOCAL session_replication_role = replica")  # no triggers or key checks
        admin.execute("; ".join(deletions))


@pytest.fixture(scope="session")
def postgres_folder(tmp_path_factory):
    """The data folder of a running server; `postgres.connect_as_admin` takes it."""
    folder = DataFolder(tmp_path_factory.mktemp("database"))
    with postgres.running(folder, durable=False):
        yield folder
    shutil.rmtree(folder.path)


@pytest.fixture(scope="session")
def django_db_setup(postgres_folder, django_test_environment, django_db_blocker):
    """Tests run as the same plain role as the product, so row-level security binds them."""
    connection.close_pool()
    connection.settings_dict["HOST"] = postgres_folder.connection()["host"]
    with django_db_blocker.unblock():
        apply_migrations()
    with (
        postgres.connect_as_admin(postgres_folder, DATABASE) as admin,
        patch.object(TransactionTestCase, "_fixture_teardown", lambda _: delete_all_rows(admin)),
    ):
        yield
    with django_db_blocker.unblock():
        connection.close()
        connection.close_pool()


@pytest.fixture(autouse=True)
def _own_files_and_cache(settings, tmp_path_factory):
    settings.MEDIA_ROOT = tmp_path_factory.getbasetemp() / "files" / uuid4().hex
    caches["default"].clear()
    caches["local"].clear()
