import secrets
import subprocess
import sys
from functools import partial
from urllib.parse import unquote

import pytest
from django.core.exceptions import ImproperlyConfigured

from prmplatform.settings import addresses
from tests.processes import COMMAND, Process, clean_environment


def run(tmp_path, *command, **settings):
    env = clean_environment(DJANGO_SETTINGS_MODULE="prmplatform.settings", **settings)
    return subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)


def test_production_settings_pass_the_deployment_checks_without_a_database(tmp_path):
    done = run(
        tmp_path,
        *(sys.executable, "-m", "django", "check", "--deploy", "--fail-level=WARNING"),
        DATABASE_URL=f"postgresql://app@/app?host={tmp_path}",
        PRM_SECRET_KEY=secrets.token_hex(32),
        PRM_BASE_URL="https://labels.example.com",
    )
    assert done.returncode == 0, done.stderr


def test_an_external_database_without_a_secret_is_refused_in_one_line(tmp_path):
    done = run(tmp_path, *COMMAND, "migrate", DATABASE_URL=f"postgresql:///app?host={tmp_path}")
    assert done.returncode == 1
    assert done.stderr.startswith("Error: Set PRM_SECRET_KEY")


def test_a_superuser_role_is_refused(tmp_path, postgres_folder):
    url = f"postgresql://postgres@/postgres?host={postgres_folder.connection()['host']}"
    done = run(tmp_path, *COMMAND, "migrate", DATABASE_URL=url, PRM_SECRET_KEY="x" * 50)
    assert done.returncode == 1
    assert "bypasses row-level security" in done.stderr


def test_a_worker_waits_for_a_database_that_is_still_starting(tmp_path):
    env = clean_environment(DATABASE_URL=f"postgresql:///app?host={tmp_path}", PRM_SECRET_KEY="x")
    worker = Process([*COMMAND, "worker"], tmp_path / "worker.log", env).start()
    try:
        worker.wait_until(lambda: worker.output.count("Waiting for the database") >= 2)
    finally:
        worker.stop()


@pytest.mark.parametrize("password", ["a/b+c=", "/a", "p@ss#1?", "50%:[x]", "a%2Fb"])
def test_a_password_may_be_pasted_into_an_address(password):
    meant = unquote(password)
    mail = addresses.mail(f"smtp+ssl://me@example.com:{password}@mail.example.com")
    assert (mail["EMAIL_HOST_USER"], mail["EMAIL_HOST_PASSWORD"]) == ("me@example.com", meant)
    assert (mail["EMAIL_HOST"], mail["EMAIL_PORT"]) == ("mail.example.com", 465)
    database = addresses.database("URL", f"postgresql://app:{password}@db/prm?sslmode=require")
    assert (database["password"], database["host"], database["sslmode"]) == (meant, "db", "require")


def test_other_addresses_keep_their_meaning_or_are_refused_without_their_password():
    assert addresses.database("URL", "postgresql://db:5432/prm?user=a@b")["user"] == "a@b"
    assert addresses.database("URL", "host=db password=a:b@c")["password"] == "a:b@c"
    assert addresses.mail("smtp+tls://mail.example.com")["EMAIL_PORT"] == 587
    for read in (addresses.mail, partial(addresses.database, "URL")):
        with pytest.raises(ImproperlyConfigured, match="must look like") as refusal:
            read("htp://me:s3cret@host:port")
        assert "s3cret" not in str(refusal.value)
