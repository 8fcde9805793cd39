"""A backup is one moment, files included, or it fails."""

import subprocess
import zipfile

import pytest
from click import ClickException
from psycopg.conninfo import make_conninfo

from exports.models import Export
from prmplatform.embedded import postgres
from prmplatform.ops import backup_role, backups, dumps
from prmplatform.ops.programs import Programs
from tenants.store import store
from tests.deployment import run_roles_sql
from tests.exports.helpers import pull


@pytest.fixture
def exported(live_world, postgres_folder, settings):
    """The API, and an export that it has made."""
    settings.PRM_DATABASE_CONNINFO = make_conninfo(**postgres_folder.connection())
    live_world.project(traces=1)
    api = live_world.api(live_world.lead)
    return api, pull(api, "annotations")


def after_the_dump(monkeypatch, action):
    monkeypatch.setattr(dumps, "dump", lambda target: action())


def test_files_that_are_deleted_meanwhile_stay_until_the_backup_ends(
    exported, tmp_path, monkeypatch
):
    api, export = exported
    stored = list(store.names())

    def delete():
        assert api.send("DELETE", f"projects/p/exports/{export.id}/").status_code == 204
        store.finish_deleting()

    after_the_dump(monkeypatch, delete)
    assert backups.write_backup(tmp_path / "b.zip") == len(stored) > 0
    with zipfile.ZipFile(tmp_path / "b.zip") as backup:
        assert backup.namelist()[2:] == [f"files/{name}" for name in stored]
    store.finish_deleting()
    assert list(store.names()) == store.children("to-delete")[1] == []


def test_a_backup_fails_if_it_loses_its_lock_or_a_file(
    exported, live_world, postgres_folder, tmp_path, monkeypatch, capsys
):
    def end_the_session():
        with postgres.connect_as_admin(postgres_folder) as admin:
            admin.execute(
                "SELECT pg_terminate_backend(pid, 9000) FROM pg_locks WHERE locktype = 'advisory'"
            )

    after_the_dump(monkeypatch, end_the_session)
    with pytest.raises(ClickException, match="connection to the database broke"):
        backups.write_backup(tmp_path / "b.zip")

    after_the_dump(monkeypatch, lambda: None)
    with live_world.tenant():
        store.delete(f"{Export.objects.get().folder}/manifest.json")
    lacking = f"lacks files of export {exported[1].id} of acme"
    with pytest.raises(ClickException, match=lacking):
        backups.write_backup(tmp_path / "b.zip")
    assert list(tmp_path.iterdir()) == []
    backups.write_backup(tmp_path / "b.zip", allow_missing=True)
    assert lacking in capsys.readouterr().err


def test_a_restore_refuses_a_cut_off_backup_and_a_database_in_use(exported, tmp_path, monkeypatch):
    after_the_dump(monkeypatch, lambda: None)
    monkeypatch.setattr(backups, "CLOSING_SECONDS", 0)
    monkeypatch.setattr(dumps, "load", lambda *_: pytest.fail("It would replace the database."))
    backups.write_backup(file := tmp_path / "b.zip")
    with pytest.raises(ClickException, match="Stop the server"):
        backups.restore_backup(file, replace=True)
    file.write_bytes(file.read_bytes()[:-1000])
    with pytest.raises(ClickException, match="not a complete PRM Platform backup"):
        backups.restore_backup(file, replace=True)


def test_the_platforms_own_role_is_never_made_the_backup_role(db, postgres_folder, settings):
    settings.PRM_DATABASE_CONNINFO = make_conninfo(**postgres_folder.connection())
    settings.PRM_EMBEDDED_DATABASE = False
    settings.PRM_BACKUP_DATABASE_URL = settings.PRM_DATABASE_CONNINFO
    with pytest.raises(ClickException, match="The platform itself acts as"):
        backup_role.let_read_everything()


def test_a_newer_server_takes_newer_programs_from_path(tmp_path, monkeypatch):
    (tmp_path / "pg_dump").write_text("#!/bin/sh\necho 'pg_dump (PostgreSQL) 31.2'\n")
    (tmp_path / "pg_dump").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert Programs(31).folder == tmp_path != Programs(15).folder
    with pytest.raises(ClickException, match="of version 32 or later"):
        Programs(32)


def test_the_roles_script_works_for_a_superuser_and_fails_aloud(db, postgres_folder):
    conninfo = make_conninfo(**postgres_folder.connection("postgres", "postgres"))
    plain = make_conninfo(**postgres_folder.connection())
    for who, password, reason in [(plain, "x", "CREATEROLE"), (conninfo, "", "APP_DB_PASSWORD")]:
        with pytest.raises(subprocess.CalledProcessError) as refusal:
            run_roles_sql(who, password)
        assert reason in refusal.value.stderr
    run_roles_sql(conninfo, "x")
    with postgres.connect_as_admin(postgres_folder) as admin:
        unbound = "SELECT rolname FROM pg_roles WHERE rolbypassrls AND NOT rolsuper"
        assert admin.execute(unbound).fetchall() == [("prmplatform_backup",)]
        admin.execute("DROP DATABASE prmplatform")
        admin.execute("DROP ROLE prmplatform, prmplatform_backup")
