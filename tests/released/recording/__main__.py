"""Makes `tests/released/recorded/` by running the released code: see `docs/testing.md`.

python -m tests.released.recording
"""

import io
import json
import lzma
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.processes import CHECKOUT, clean_environment
from tests.released.fixture import RECORDED, SECRET_KEY

RELEASE = "2821219"
# They describe one run of the server, and name folders of the machine that it ran on.
LEFT_OUT = {"postgres.log", "postmaster.opts", "keeper.pid"}


def check_out(target):
    """The release, with these scripts put into it."""
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=CHECKOUT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(target, filter="data")
    shutil.copytree(CHECKOUT / "tests/released", target / "tests/released")


def run_in_release(release, stage, work):
    env = clean_environment(
        PYTHONPATH=f"{release}:{release / 'client'}",
        PRM_DATA_DIR=str(work / "data"),
        PRM_OUTBOUND_HOSTS="127.0.0.1",
    )
    command = [sys.executable, "-m", "tests.released.recording.stages", stage, work]
    subprocess.run(command, cwd=release, env=env, check=True)


def without_machine(entry):
    if Path(entry.name).name in LEFT_OUT:
        return None
    return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        release, work = Path(scratch, "release"), Path(scratch, "work")
        check_out(release)
        (work / "data").mkdir(parents=True)
        (work / "data/secret-key").write_text(SECRET_KEY)
        run_in_release(release, "write", work)
        with tarfile.open(work / "data-folder.tar", "w") as archive:
            archive.add(work / "data", "data", filter=without_machine)
        # Reading leaves marks, as in the audit log, so it comes after both copies were taken.
        run_in_release(release, "read", work)
        RECORDED.mkdir(exist_ok=True)
        shutil.copyfile(work / "backup.zip", RECORDED / "backup.zip")
        for name in ("answers.json", "data-folder.tar"):
            packed = lzma.compress((work / name).read_bytes(), preset=8)
            (RECORDED / f"{name}.xz").write_bytes(packed)
        interface = json.loads((work / "interface.json").read_text())
        (RECORDED / "interface.json").write_text(one_entry_per_line(interface))


def one_entry_per_line(sections):
    def block(entries):
        return ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in sorted(entries.items()))

    blocks = [f' "{name}": {{\n{block(entries)}\n }}' for name, entries in sections.items()]
    return "{\n" + ",\n".join(blocks) + "\n}\n"


main()
