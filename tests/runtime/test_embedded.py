import os
import shutil
import signal
import stat

import psutil
import pytest

from prmplatform.embedded import postgres
from prmplatform.embedded.checks import obstacle
from prmplatform.embedded.folder import DataFolder
from tests.processes import is_alive, wait_for


def postmaster(folder):
    return psutil.Process(int((folder.cluster / "postmaster.pid").read_text().split()[0]))


def test_postgres_outlives_a_crash_and_stops_with_its_last_user(tmp_path):
    private = tmp_path / "a private, odd 'home'"
    private.mkdir(mode=0o700)
    folder = DataFolder(private / "data")
    first = postgres.running(folder, durable=False)
    first.__enter__()
    with postgres.running(folder):
        with postgres.connect_as_admin(folder) as admin:
            admin.execute("CREATE TABLE kept AS SELECT 7 AS number")
            assert admin.execute("SHOW listen_addresses").fetchone() == ("",)
        os.kill(postmaster(folder).pid, signal.SIGKILL)
        with postgres.running(folder), postgres.connect_as_admin(folder) as admin:
            assert admin.execute("SELECT number FROM kept").fetchone() == (7,)
        server, socket_folder = postmaster(folder), folder.socket_link.resolve()
        assert stat.S_IMODE(socket_folder.stat().st_mode) == 0o700
    assert is_alive(server)
    first.__exit__(None, None, None)
    wait_for(lambda: not is_alive(server), "Postgres to stop")
    assert not socket_folder.parent.exists()
    assert stat.S_IMODE(private.stat().st_mode) == 0o700


def test_a_cluster_that_cannot_start_is_reported_with_its_log(tmp_path):
    folder = DataFolder(tmp_path)
    folder.cluster.mkdir()
    with pytest.raises(postgres.StartError, match="postgresql.conf"), postgres.running(folder):
        pass


def test_a_copy_of_a_running_folder_and_another_version_are_explained(postgres_folder, tmp_path):
    copy = DataFolder(tmp_path)
    copy.cluster.mkdir()
    for name in ("postmaster.pid", "PG_VERSION"):
        shutil.copy(postgres_folder.cluster / name, copy.cluster)
    with pytest.raises(postgres.StartError, match="seems to be a copy of"), postgres.running(copy):
        pass
    (copy.cluster / "postmaster.pid").write_text(f"{os.getpid()}\n")
    assert obstacle(copy) is None
    assert not (copy.cluster / "postmaster.pid").exists()
    (copy.cluster / "PG_VERSION").write_text("16\n")
    assert "a database of Postgres 16" in obstacle(copy)
