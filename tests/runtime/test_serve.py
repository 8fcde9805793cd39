import hashlib
import json
import re
import signal
import stat
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import httpx
import pytest

from prmplatform.embedded import postgres
from prmplatform.embedded.folder import DataFolder
from tests.processes import CHECKOUT, is_alive, records, wait_for


@pytest.fixture
def installed(tmp_path):
    """The command of a wheel that is installed outside the checkout."""
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    home = tmp_path / "an environment"
    venv.create(home, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", home / "bin/python", "install", "--quiet"]
    subprocess.run([*pip, "--no-deps", "--no-index", *tmp_path.glob("*.whl")], check=True)
    # Lend it the dependencies. Their own .pth files, which may name the checkout, stay unread.
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return [home / "bin/prmplatform"]


def label_a_project(api):
    api.post("projects/", json={"slug": "p", "name": "P", "preset": "first_error"})
    assert api.result(api.upload("p", records(3)))["created"] == 3
    api.label_next("p", first_error_step=1)


def checksum(api, file):
    return hashlib.sha256(api.download(file).raise_for_status().content).hexdigest()


def labels_file(api):
    files = api.result(api.export("p"))["files"]
    return next(file for file in files if file["name"].endswith(".jsonl"))


def test_the_wheel_serves_and_its_work_survives_a_crash_and_a_restore(
    installed, new_server, tmp_path
):
    quickly = {"PRM_SWEEP_SECONDS": "0.5", "PRM_WEB_PROCESSES": "1"}
    server = new_server(command=installed, PYTHONPATH="", PRM_JOB_LEASE_SECONDS="6", **quickly)
    server.start()
    shown = dict(re.findall(r"^  (.+): +(\S+)$", server.output, re.MULTILINE))
    assert server.url in server.output
    with httpx.Client(
        base_url=server.url, trust_env=False, follow_redirects=True, timeout=60
    ) as browser:
        form = browser.get("/")
        assets = re.findall(r'"(/static/[^"]+)"', form.text)
        assert {browser.get(asset).status_code for asset in assets} == {200}
        fields = {"login": shown["E-mail"], "password": shown["Password"]}
        browser.post(form.url, data=fields | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
        assert browser.get("/api/v1/orgs/main/projects/").status_code == 200
    (second,) = server.add_users("b@second.test", org="second", role="owner")
    tokens = {"main": shown["API token"], "second": second}
    files = {}
    for org, token in tokens.items():
        with server.api(org, token) as api:
            label_a_project(api)
            files[org] = labels_file(api)

    # Backed up and killed in the middle of an import, which a lock holds still.
    backup = tmp_path / "a backup.zip"
    api = server.api("main", tokens["main"])
    api.post("projects/", json={"slug": "q", "name": "Q", "preset": "first_error"})
    with postgres.connect_as_admin(DataFolder(server.data_dir), "prm") as admin:
        admin.execute("BEGIN; LOCK annotations_tracebody IN SHARE MODE")
        started = api.upload("q", records(5))
        wait_for(lambda: api.get(started.json()["url"]).json()["state"] == "running", "the import")
        server.run("backup", backup)
        family = server.family()
        server.stop(signal.SIGKILL)
        wait_for(lambda: not any(map(is_alive, family)), "the orphans to end")
        admin.close()
    server.start()
    assert api.result(started)["created"] == 5
    assert server.output.count("Password") == 1

    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    api.close()
    family = server.family()
    assert server.stop(signal.SIGTERM) == 0
    wait_for(lambda: not any(map(is_alive, family)), "every process to end")
    assert "add --replace" in server.run("restore", backup, check=False).stderr

    copy = new_server(**quickly)
    copy.run("restore", backup)
    assert (copy.data_dir / "secret-key").read_text() == (
        server.data_dir / "secret-key"
    ).read_text()
    copy.start()
    for org, token in tokens.items():
        with copy.api(org, token) as api:
            assert checksum(api, files[org]) == files[org]["sha256"]
            assert labels_file(api)["sha256"] == files[org]["sha256"]
            api.label_next("p", first_error_step=0)
            assert labels_file(api)["sha256"] != files[org]["sha256"]
    with copy.api("main", tokens["main"]) as api:
        assert api.result(started)["created"] == 5
    with copy.api("second", tokens["main"]) as stranger:
        assert stranger.get("projects/p/").status_code == 404
    assert copy.stop(signal.SIGINT) == 0


def test_adduser_adds_all_of_the_people_or_none(server):
    options = ["--org", "adding", "--role", "labeler"]
    refused = server.run("adduser", "a@adding.test", "no address", *options, check=False)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "Cannot add no address" in refused.stderr
    lines = server.run("adduser", "a@adding.test", "b@adding.test", *options).stdout.splitlines()
    added = [json.loads(line) for line in lines]
    assert [person["email"] for person in added] == ["a@adding.test", "b@adding.test"]
    with server.api("adding", added[1]["token"]) as api:
        assert api.get("projects/").status_code == 200


def test_a_port_in_use_is_reported_in_one_line(server):
    refused = server.run("serve", "--port", str(httpx.URL(server.url).port), check=False)
    assert refused.returncode == 1
    assert refused.stderr.startswith("Error: Cannot listen on 127.0.0.1 port")
