"""The web server: gunicorn, forked from a process that has the platform loaded already."""

import os
import socket
import sys
import threading
from typing import Any

from django.conf import settings
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication

from prmplatform.celery import app as celery
from prmplatform.ops.memory import Shrinker, settle_in
from prmplatform.ops.supervisor import GRACE_SECONDS, start_session
from prmplatform.ops.turns import Turns
from prmplatform.wsgi import application
from tenants.scratch import own_temporary_files

_CLOSES_EVERY = 25  # requests
_TURN_SECONDS = 0.1  # the longest that one submit holds up another


class WebServer(BaseApplication):
    def __init__(self, listener: socket.socket) -> None:
        self.listener = listener
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{os.dup(self.listener.fileno())}",
            "worker_class": "gthread",
            "workers": settings.PRM_WEB_PROCESSES,
            "threads": settings.PRM_WEB_THREADS,
            "graceful_timeout": GRACE_SECONDS - 1,
            "keepalive": 75,  # Longer than a proxy's, which would otherwise meet closed sockets.
            "loglevel": "warning",
            "errorlog": os.devnull,
            "on_starting": _log_as_the_platform_does,
            "post_fork": _prepare_process,
            "pre_request": _before_request,
            "post_request": _after_request,
            "control_socket_disable": True,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return application


def _log_as_the_platform_does(arbiter: Any) -> None:
    arbiter.log.error_log.propagate = True


def _prepare_process(arbiter: Any, worker: Any) -> None:
    start_session(arbiter.pid)
    worker.may_be_long = set()  # the threads that are at anything but a submit
    worker.turns = Turns(_TURN_SECONDS)
    worker.shrink = Shrinker()
    # So that the process that replaces a killed one removes its half-received uploads.
    worker.temporary_files = own_temporary_files()
    worker.temporary_files.__enter__()


def _before_request(worker: Any, request: Any) -> None:
    worker.shrink()
    is_submit = request.path.endswith("/submit/")
    if not is_submit:
        worker.may_be_long.add(threading.get_ident())
    elif settings.PRM_EMBEDDED_DATABASE:
        # With Postgres on the same cores, threads have no wait to fill, and only slow each other.
        request.has_turn = worker.turns.take()
    _share_the_interpreter(worker)
    # A kept connection stays with its process, so that one could get all the work. Once closed,
    # it comes back to whichever process has time to accept it, which also takes a labeler away
    # from a process that is busy with other work.
    if worker.nr % _CLOSES_EVERY == _CLOSES_EVERY - 1 or (is_submit and worker.may_be_long):
        request.force_close()


def _after_request(worker: Any, request: Any) -> None:
    if getattr(request, "has_turn", False):
        worker.turns.give_back()
    worker.may_be_long.discard(threading.get_ident())
    _share_the_interpreter(worker)


def _share_the_interpreter(worker: Any) -> None:
    """A submit gives it up at each query, and beside a long request waits a turn to get it back.

    Short turns cost a twentieth of the speed, so submits among themselves take long ones.
    """
    sys.setswitchinterval(0.0003 if worker.may_be_long else 0.005)


def preload() -> None:
    """Import every view before forking, so that the processes share that memory and time."""
    get_resolver().reverse_dict  # noqa: B018
    celery.finalize()
    celery.connection_for_write()  # It loads the broker's client, and does not yet connect.
    settle_in()


def run_web(listener: socket.socket) -> None:
    WebServer(listener).run()
