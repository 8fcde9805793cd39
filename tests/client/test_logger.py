import json
import threading

import numpy as np
from prm_client import Logger


def logger_with(send, max_bytes=10_000_000):
    return Logger(lambda: send, interval=60, max_bytes=max_bytes, exit_timeout=30)


def test_traces_go_in_batches_as_they_were_when_they_were_logged():
    batches, trace = [], {"reward": np.float32(0.5), "steps": []}
    with logger_with(lambda body: batches.append(json.loads(body)["traces"])) as logger:
        for number in range(1200):
            trace["id"] = number
            assert logger.log(trace)
    assert [one["id"] for batch in batches for one in batch] == list(range(1200))
    assert [len(batch) for batch in batches] == [500, 500, 200] and batches[0][0]["reward"] == 0.5
    assert (logger.counts.delivered, logger.counts.undelivered) == (1200, 0)


def test_it_counts_what_it_cannot_deliver_and_never_raises():
    def refuse(body):
        raise RuntimeError("No.")

    logger = logger_with(refuse)
    assert [logger.log(one) for one in ({"id": object()}, {"id": 1}, {"id": 2})] == [0, 1, 1]
    counts = logger.close()
    assert (counts.failed, counts.delivered, counts.last_error) == (3, 0, "No.")
    assert not logger.log({"id": 3}) and logger.counts.undelivered == 4


def test_a_server_that_hangs_holds_up_nobody_and_memory_stays_bounded():
    answered = threading.Event()
    logger = logger_with(lambda body: answered.wait(), max_bytes=100)
    assert logger.log({"id": 0}) and not logger.flush(0.01)
    assert sum(logger.log({"id": 1}) for _ in range(50)) == 11
    assert logger.close(0).dropped == 51
    answered.set()
