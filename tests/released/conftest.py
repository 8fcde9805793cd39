import json
import lzma
import shutil
import subprocess
import tarfile
from contextlib import contextmanager
from datetime import datetime
from types import SimpleNamespace

import pytest
from django.conf import global_settings as defaults
from django.db import connection

from prmplatform import settings as product
from prmplatform.embedded import postgres
from prmplatform.embedded.folder import DATABASE, DataFolder
from tests.processes import COMMAND, clean_environment
from tests.released.fixture import RECORDED, row_counts
from tests.world import Browser


@pytest.fixture(scope="session")
def recorded():
    return SimpleNamespace(
        **json.loads(lzma.decompress((RECORDED / "answers.json.xz").read_bytes()))
    )


@contextmanager
def django_on(folder):
    def connect_to(host):
        connection.close()
        connection.close_pool()
        connection.settings_dict["HOST"] = host

    usual = connection.settings_dict["HOST"]
    connect_to(folder.connection()["host"])
    try:
        yield
    finally:
        connect_to(usual)


@pytest.fixture(scope="module", params=["data folder", "backup"])
def upgraded(request, tmp_path_factory, django_db_setup):
    """The release's data after the command that an operator runs on it, as the tests' database."""
    folder = DataFolder(tmp_path_factory.mktemp("released") / "data")
    if request.param == "backup":
        arguments = ["restore", RECORDED / "backup.zip"]
    else:
        with tarfile.open(RECORDED / "data-folder.tar.xz") as archive:
            archive.extractall(folder.path.parent, filter="data")
        arguments = ["migrate"]
    with postgres.running(folder, durable=False), django_on(folder):
        command = [*COMMAND, *arguments, "--data-dir", folder.path]
        subprocess.run(command, env=clean_environment(), check=True, timeout=180)
        with postgres.connect_as_admin(folder, DATABASE) as admin:
            rows = row_counts(admin)
        yield SimpleNamespace(folder=folder, rows=rows)
    shutil.rmtree(folder.path)


@pytest.fixture
def back_then(recorded, monkeypatch):
    """The clock stands where the release was stopped, so that nothing has expired."""
    stopped = datetime.fromisoformat(recorded.time)
    monkeypatch.setattr("django.utils.timezone.now", lambda: stopped)


@pytest.fixture
def caller(upgraded, recorded, db, settings):
    """Makes a client with the token that the release gave to someone."""
    settings.PASSWORD_HASHERS = getattr(product, "PASSWORD_HASHERS", defaults.PASSWORD_HASHERS)
    settings.SECRET_KEY = upgraded.folder.secret_key()
    settings.MEDIA_ROOT = upgraded.folder.path / "files"

    def client_of(email):
        return Browser(headers={"Authorization": f"Bearer {recorded.tokens[email]}"})

    return client_of
