"""The memory of a process that serves for long."""

import ctypes
import gc
import threading

import psutil

GROWTH_BYTES = 30_000_000
_FIRST_FRAME = 17_000  # slots: just over 128 KB, which Python rounds up to 256


def settle_in() -> None:
    """Call it once the modules are loaded: they are never walked again, and forks share them."""
    gc.collect()
    gc.freeze()
    # The default of 700 objects would walk a request or a batch many times while it is in use.
    gc.set_threshold(50_000)
    _give_threads_room()


def _give_threads_room() -> None:
    """A thread begins with a large frame, and so gets one chunk that holds all later frames.

    Python 3.11 and 3.12 map and unmap memory for each call that crosses the end of a chunk of
    16 KB, as the loops of a request do: https://github.com/python/cpython/issues/142183
    """
    run = threading.Thread.run
    run.__code__ = run.__code__.replace(co_stacksize=_FIRST_FRAME)


class Shrinker:
    """Gives back what requests for long traces left behind.

    A request's objects refer to each other, so only the collector frees them, and it counts
    objects and not bytes. The allocator then keeps the freed memory for the same thread.
    """

    def __init__(self) -> None:
        self._memory = psutil.Process().memory_info
        self._settled = self._memory().rss

    def __call__(self) -> None:
        size = self._memory().rss
        self._settled = min(self._settled, size)
        if size > self._settled + GROWTH_BYTES:
            gc.collect()
            if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # glibc's
                trim(0)
            self._settled = self._memory().rss
