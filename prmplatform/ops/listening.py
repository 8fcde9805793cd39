"""The web server's socket, and the settings that follow from where it listens."""

import errno
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click
import psutil

from tenants.scratch import scratch_folder

# A server that was killed a moment ago still holds its port.
PORT_PATIENCE_SECONDS = 3


@contextmanager
def web_socket(host: str, port: int) -> Iterator[socket.socket]:
    """Enter this before the settings are read. Connections are refused until gunicorn listens."""
    with (
        socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as listener,
        scratch_folder() as metrics,
    ):
        _bind(listener, host, port)
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(metrics)
        if not os.environ.get("PRM_BASE_URL"):
            _assume_address(host, listener.getsockname()[1])
        yield listener


def _bind(listener: socket.socket, host: str, port: int) -> None:
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    deadline = time.monotonic() + PORT_PATIENCE_SECONDS
    while True:
        try:
            return listener.bind((host, port))
        except OSError as error:
            if error.errno != errno.EADDRINUSE or time.monotonic() > deadline:
                raise click.ClickException(
                    f"Cannot listen on {host} port {port}: {error.strerror}. "
                    "Choose another with --host or --port."
                ) from error
        time.sleep(0.1)


def _assume_address(host: str, port: int) -> None:
    if host in ("0.0.0.0", "::"):
        host = "localhost"
        own_names = [socket.gethostname()] + [
            address.address
            for addresses in psutil.net_if_addrs().values()
            for address in addresses
            if address.family == socket.AF_INET
        ]
        os.environ.setdefault("PRM_ALLOWED_HOSTS", ",".join(own_names))
    os.environ["PRM_BASE_URL"] = f"http://{f'[{host}]' if ':' in host else host}:{port}"
