"""Spares the garbage collector from walking every imported library again and again."""

import gc

gc.set_threshold(50_000, 10, 10)


def pytest_collection_finish():
    gc.freeze()
