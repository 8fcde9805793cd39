"""The processes of jobs, forked from a fresh interpreter, since the tests' own has threads."""

import json
import subprocess
import sys

import pytest

from tests.processes import clean_environment

SCRIPT = """
import json, os, re, sys, time, pathlib, psutil
from jobs import processes
from jobs.processes import Processes, ProcessLost, Stopped

kept, folder = [], pathlib.Path(sys.argv[1])
def pid(size):
    kept.append(b"x" * size)
    return os.getpid()
def spin(name):
    try:
        (folder / name).write_text(str(os.getpid()))
        re.match("(a+)+b", "a" * 99) if name == "busy" else sum(range(10**15))
    finally:
        (folder / f"{name}.cleaned").touch()
def ended(name):
    file = folder / name
    try:
        pool.call(spin, name, lambda: not (file.exists() and file.read_text()))
    except Stopped:
        for _ in range(3000):
            if not psutil.pid_exists(int(file.read_text())):
                return True
            time.sleep(0.01)

processes.LOOK_SECONDS, processes.CLEAN_UP_SECONDS = 0.05, 30
pool = Processes()
seen = {"pids": [pool.call(pid, size, lambda: True) for size in (1, 1, 60 * 2**20, 1)]}
seen["busy"] = ended("busy")
processes.CLEAN_UP_SECONDS = 0.05
seen["deaf"] = ended("deaf")
try:
    pool.call(os._exit, 1, lambda: True)
except ProcessLost:
    seen["after a crash"] = pool.call(abs, -2, lambda: True)
print(json.dumps(seen))
"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("processes")
    # The output ends only when every process that inherited it has ended.
    command = [sys.executable, "-c", SCRIPT, folder]
    output = subprocess.check_output(command, env=clean_environment(), timeout=90)
    return json.loads(output) | {"cleaned": [file.stem for file in folder.glob("*.cleaned")]}


def test_a_process_is_used_again_until_a_job_makes_it_large(seen):
    first, second, large, after = seen["pids"]
    assert first == second == large != after


def test_a_job_that_reports_no_progress_is_interrupted_and_cleans_up(seen):
    assert seen["busy"] and "busy" in seen["cleaned"]


def test_a_job_that_cannot_be_interrupted_is_killed(seen):
    assert seen["deaf"]


def test_a_process_that_crashes_harms_no_other_job(seen):
    assert seen["after a crash"] == 2
