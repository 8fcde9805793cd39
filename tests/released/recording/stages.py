"""The two stages of the recording. They run inside the release, and import its modules."""

import json
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from django.utils import timezone

from prmplatform.cli import main
from prmplatform.cli.common import platform


class Clock:
    """It lies in the past, so the tests meet data as old on their first day as on any other."""

    time = datetime(2026, 1, 12, 9, tzinfo=UTC)

    def wait(self, seconds):
        self.time += timedelta(seconds=seconds)


def write(work, clock):
    from prmplatform.ops import database
    from tests.released.recording.vendor import Vendor

    database.migrate()
    known = Vendor(clock).work() | {"time": clock.time.isoformat()}
    (work / "known.json").write_text(json.dumps(known))
    main(["backup", str(work / "backup.zip")], standalone_mode=False)


def read(work, clock):
    from prmplatform.embedded.folder import DATABASE, DataFolder
    from prmplatform.embedded.postgres import connect_as_admin
    from tests.released import interface
    from tests.released.fixture import row_counts
    from tests.released.recording.reading import read_everything

    known = json.loads((work / "known.json").read_text())
    clock.time = datetime.fromisoformat(known["time"])
    with connect_as_admin(DataFolder(work / "data"), DATABASE) as admin:
        known["rows"] = row_counts(admin)
    known["answers"] = read_everything(known["tokens"])
    (work / "answers.json").write_text(json.dumps(known))
    found = {"routes": interface.routes(), "parameters": interface.parameters()}
    (work / "interface.json").write_text(json.dumps(found))


def run(stage, work):
    clock = Clock()
    timezone.now = lambda: clock.time  # before the models take it as their default
    with platform():
        from django.conf import settings

        settings.ALLOWED_HOSTS.append("testserver")
        settings.CELERY_TASK_ALWAYS_EAGER = True
        {"write": write, "read": read}[stage](Path(work), clock)


run(*sys.argv[1:])
