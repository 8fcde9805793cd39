"""The pipeline guide, and the command, against a real server and worker."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from prm_client.cli import main

from tests.processes import CHECKOUT, clean_environment
from tests.world import plain


def connection(server, org):
    (token,) = server.add_users(f"lead@{org}.test", org=org, role="lead")
    return {"PRM_URL": server.url, "PRM_ORG": org, "PRM_TOKEN": token, "NO_PROXY": "127.0.0.1"}


def test_the_guides_examples_run(server, tmp_path):
    guide = (CHECKOUT / "docs" / "pipelines.md").read_text().partition("## Push traces")[2]
    python = shlex.quote(sys.executable)
    script = [f'python() {{ {python} "$@"; }}', 'prm() { python -m prm_client "$@"; }']
    for language, code in re.findall(r"```(\w+)\n(.*?)```", guide, re.S):
        script.append(code if language == "sh" else f"python -c {shlex.quote(code)}")
    settings = {"PYTHONPATH": str(CHECKOUT / "client"), "HF_HOME": "hf", "HF_HUB_OFFLINE": "1"}
    done = subprocess.run(
        ["bash", "-eu", "-o", "pipefail", "-c", "\n".join(script)],
        env=clean_environment(**connection(server, "guide"), **settings),
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "runs.jsonl: 2 created, 0 unchanged, 0 rejected" in done.stdout
    assert "['good', 'bad', 'third']" in done.stdout

    def lines(name):
        return (tmp_path / name).read_text().splitlines()

    assert [json.loads(line)["label"] for line in lines("kto/train.jsonl")] == [True, False]
    assert lines("new/prm_training_data.jsonl") == []
    assert lines("again/prm_training_data.jsonl") == lines("tides-prm/prm_training_data.jsonl")
    assert len(lines("labels.csv")) == 3


def test_the_exit_status_tells_what_went_wrong(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env = connection(server, "statuses")

    def prm(command, **other):
        result = CliRunner().invoke(main, [*command.split(), "--json"], env=env | other)
        return result.exit_code, json.loads(result.stdout)

    assert prm("create p --preset edit")[0] == 0
    Path("some.jsonl").write_text(json.dumps(plain("t0")) + "\n{broken\n")
    code, answer = prm("push p some.jsonl")
    result = answer["some.jsonl"]
    assert (code, result["created"], result["problems"][0]["line"]) == (7, 1, 2)
    assert prm("status p")[1]["traces"]["open"] == 1
    Path("rewards.jsonl").write_text('\ufeff{"id": "t0", "reward": 0}\r\n\r\n{"id": "x"}', "utf-8")
    assert prm("update p rewards.jsonl") == (7, {"changed": 1, "unknown": ["x"]})
    [found] = prm("search p think")[1]
    assert (found["id"], found["reward"], found["hits"][0]["step"]) == ("t0", 0, 0)
    assert prm("search p reward:1") == (0, [])
    assert prm("search p modle:x")[0] == prm("report p errors --search modle:x")[0] == 2
    assert prm("pull p -f prm --search reward:0 --fail-if-empty")[0] == 8
    code, answer = prm("pull p -f prm -O colour=red")
    assert (code, list(answer["errors"])) == (2, ["colour"])
    assert prm("status", PRM_TOKEN="wrong")[0] == 3
    assert prm("status other")[0] == 4
    assert prm("status", PRM_URL="")[0] == 2


@pytest.mark.parametrize("library", ["django", "prmplatform"])
def test_the_client_needs_nothing_of_the_server(library):
    program = f"import sys; sys.modules[{library!r}] = None; import prm_client.cli"
    subprocess.run([sys.executable, "-c", program], cwd=CHECKOUT / "client", check=True)
