import os
import subprocess
import sys
import threading
from itertools import count

import psutil
import pytest
from django.db import connection, connections

from jobs.ahead import made_ahead, read_ahead
from tenants.store.on_s3 import S3Store
from tests.processes import clean_environment

KILLED = """
import os, time
from jobs.ahead import made_ahead

def slowly():
    yield "first"
    time.sleep(600)

items = made_ahead(slowly())
print(next(items), flush=True)
os.kill(os.getpid(), 9)
"""


def test_closing_ends_the_fork():
    items = made_ahead(os.getpid() for _ in count())
    pid = next(items)
    assert psutil.Process(pid).ppid() == os.getpid()
    items.close()
    assert not psutil.pid_exists(pid)


def test_an_exception_comes_after_the_items_and_says_where_it_arose():
    items = made_ahead(1 // n for n in (1, 0))
    assert next(items) == 1
    with pytest.raises(ZeroDivisionError, match=r"test_ahead\.py"):
        next(items)


def test_the_fork_does_not_outlive_a_killed_job():
    # The output ends only when every process that inherited it has ended.
    command = [sys.executable, "-c", KILLED]
    ended = subprocess.run(command, env=clean_environment(), capture_output=True, timeout=60)
    assert ended.stdout == b"first\n"


def test_a_fork_makes_its_own_connections_to_s3():
    store = S3Store(bucket_name="files", access_key="a", secret_key="b", region_name="eu-west-1")
    ours = store.connection
    assert list(made_ahead(store.connection is ours for _ in "1")) == [False]
    assert store.connection is ours


def test_the_thread_reads_in_order_and_gives_its_connection_back(transactional_db):
    def batches():
        for number in count(1):
            connection.ensure_connection()
            yield number, threading.get_ident(), connections["default"]

    reading = read_ahead(batches())
    (first, thread, theirs), (second, *_) = next(reading), next(reading)
    reading.close()
    assert (first, second) == (1, 2)
    assert thread != threading.get_ident()
    assert theirs.connection is None
