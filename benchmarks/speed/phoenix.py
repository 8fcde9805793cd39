"""Phoenix, on our Postgres server. Its gRPC port binds every interface, so it runs in a network
namespace that has only loopback, together with `phoenix_driver`, to which we talk through pipes."""

import os
import subprocess
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.speed.ours import Ours
from benchmarks.speed.tool import Tool
from prmplatform.embedded import postgres
from prmplatform.embedded.folder import ADMIN_ROLE, DataFolder
from tests.processes import clean_environment


class Phoenix(Tool):
    def load(self, beside: Ours, requests: Path, spans: int) -> float:
        """Seconds from the first of a folder's requests until every span can be queried."""
        # It imports a class that later versions of the SDK have dropped.
        programs = self.install("phoenix", "arize-phoenix[pg]==20.26.1", "opentelemetry-sdk<1.46")
        data = DataFolder(beside.server.data_dir)
        with postgres.connect_as_admin(data) as db:
            db.execute("CREATE DATABASE phoenix")
        socket = urlencode({"host": data.connection()["host"], "user": ADMIN_ROLE})
        settings = {
            "PHOENIX_SQL_DATABASE_URL": f"postgresql:///phoenix?{socket}",
            "PHOENIX_HOST": "127.0.0.1",
            "PHOENIX_TELEMETRY_ENABLED": "false",
            "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
            "PHOENIX_WORKING_DIR": str(self.folder),
        }
        inherited = clean_environment(PYTHONPATH="")
        apart = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
        loopback = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        # -P keeps this file from standing in for the package of the same name.
        driver = [programs / "python", "-P", Path(__file__).with_name("phoenix_driver.py")]
        driver += [requests, str(spans)]
        self.driver = self.enter_context(
            subprocess.Popen(
                [*apart, *loopback, *map(str, driver), Path("/proc/self/ns/net").readlink()],
                env={k: v for k, v in inherited.items() if not k.startswith("PHOENIX_")} | settings,
                cwd=self.folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        )
        seconds = float(self._answer())
        with postgres.connect_as_admin(data, "phoenix") as db:
            db.execute("VACUUM ANALYZE")
        return seconds

    def find(self, word: str, limit: int) -> tuple[float, int]:
        """Milliseconds, and the number of traces."""
        print(word, limit, file=self.driver.stdin, flush=True)
        ms, traces = self._answer().split()
        return float(ms), int(traces)

    def _answer(self) -> str:
        assert self.driver.stdout
        if line := self.driver.stdout.readline():
            return str(line)
        log = self.folder / "phoenix.log"
        raise RuntimeError(
            f"Phoenix has stopped.\n{log.read_text()[-3000:] if log.exists() else ''}"
        )
