"""A trace's stored form: JSON in a Zstandard frame, which costs less than Postgres's own pglz."""

from collections.abc import Callable

import msgspec
import zstandard

from traceformats.trace import Trace

_DECODER = msgspec.json.Decoder(Trace)


def encode(trace: Trace) -> bytes:
    return msgspec.json.encode(trace)


def compressor() -> Callable[[bytes], bytes]:
    """For one thread's use."""
    return zstandard.ZstdCompressor(level=1).compress


def unpack(data: bytes | memoryview) -> Trace:
    return _DECODER.decode(zstandard.decompress(data))
