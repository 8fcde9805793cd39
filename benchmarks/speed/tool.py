"""What the comparison asks of each tool."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import httpx

from benchmarks.speed.meter import Cost

Rows = Iterator[
    list[str]
]  # of Markdown tables: each begins with its header, and ends at an empty row


@dataclass
class Setup:
    folder: Path
    environments: Path
    runs: int
    quick: bool


def verdict(met: bool) -> str:
    return "Met" if met else "**Short**"


class Tool(ExitStack):
    """Leaving it stops whatever it started."""

    def __init__(self, folder: Path, environments: Path) -> None:
        super().__init__()
        folder.mkdir(parents=True)
        self.folder, self.environments = folder, environments
        self.pids: list[int] = []
        self.url = ""

    def import_traces(self, count: int) -> Cost:
        raise NotImplementedError

    def labeler(self, number: int) -> Callable[[], object]:
        """Signs someone in. Each call of the result submits a trace and fetches the next."""
        raise NotImplementedError

    def export(self) -> Cost | None:
        """Every trace with its text and labels, downloaded. None if the tool has no such export."""
        return None

    def session(self) -> httpx.Client:
        return self.enter_context(
            httpx.Client(base_url=self.url, timeout=900, trust_env=False, verify=False)
        )

    def install(self, name: str, *requirements: str, program: str = "") -> Path:
        """A peer's `bin` folder, in an environment of its own that later runs keep."""
        programs = self.environments / name / "bin"
        if not (programs / (program or name)).exists():
            subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
            subprocess.run([programs / "pip", "install", "--quiet", *requirements], check=True)
        return programs
