"""Postgres's client programs, in a version that can read the server, and with TLS."""

import os
import re
import shutil
import subprocess
from importlib.metadata import distribution
from pathlib import Path

from click import ClickException
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from prmplatform.embedded.binaries import MAJOR_VERSION, client_program


class Programs:
    """The bundled ones, or those on PATH where `version` is newer than they are."""

    def __init__(self, version: int) -> None:
        if version <= MAJOR_VERSION:
            self.folder, self.environment = client_program("pg_dump").parent, _with_tls()
        else:
            self.folder, self.environment = _installed(version), {}

    def start(
        self,
        name: str,
        *options: str | Path,
        conninfo: str = "",
        stdin: int | None = None,
        stdout: int | None = None,
    ) -> subprocess.Popen[bytes]:
        """The password goes by environment, since anyone on the machine can read a command line."""
        parts = {key: str(value) for key, value in conninfo_to_dict(conninfo).items()}
        password = {"PGPASSWORD": parts.pop("password")} if "password" in parts else {}
        connection = ["--no-password", f"--dbname={make_conninfo('', **parts)}"] if conninfo else []
        return subprocess.Popen(
            [self.folder / name, *connection, *options],
            env=os.environ | self.environment | password,
            stdin=stdin,
            stdout=stdout,
        )


def _with_tls() -> dict[str, str]:
    """The bundled programs' libpq has no TLS, so they get the one that the platform connects with.

    The library is named apart from its folder because `LD_PRELOAD` cannot hold a space.
    """
    files = distribution("psycopg-binary").files or []
    libpq = next(Path(file.locate()) for file in files if file.name.startswith("libpq"))
    return {"LD_PRELOAD": libpq.name, "LD_LIBRARY_PATH": str(libpq.parent)}


def _installed(version: int) -> Path:
    if program := shutil.which("pg_dump"):
        said = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
        if (found := re.search(r"\d+", said)) and int(found[0]) >= version:
            return Path(program).parent
    raise ClickException(
        f"Postgres {version} is newer than the programs that come with the platform. Install "
        f"pg_dump, pg_restore and psql of version {version} or later, and put them first on PATH."
    )
