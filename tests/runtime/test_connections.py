"""When a web process lets go of a kept connection."""

import sys
from types import SimpleNamespace

import pytest

from prmplatform.ops import web


@pytest.mark.parametrize(
    ("path", "served", "other_threads", "closes"),
    [
        ("/submit/", 0, set(), False),
        ("/submit/", 0, {"a preview's"}, True),
        ("/preview/", 0, {"a preview's"}, False),
        ("/submit/", 24, set(), True),
    ],
)
def test_a_labeler_leaves_a_busy_process_and_everyone_now_and_then(
    settings, monkeypatch, path, served, other_threads, closes
):
    settings.PRM_EMBEDDED_DATABASE = False
    monkeypatch.setattr(sys, "setswitchinterval", lambda seconds: None)
    closed = []
    worker = SimpleNamespace(nr=served, may_be_long=set(other_threads), shrink=lambda: None)
    web._before_request(worker, SimpleNamespace(path=path, force_close=lambda: closed.append(1)))
    assert bool(closed) == closes
