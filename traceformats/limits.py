"""What a file may hold, and the ways in which reading it can fail."""

from dataclasses import dataclass

MB = 1024 * 1024


class Refusal(Exception):
    """The whole file cannot be read. The message is written for the person who sent it."""


class NotTraces(Refusal):
    """The file is of a kind that is not read. In a zip it is passed over."""


class BadRecord(Exception):
    """One record cannot be read; the rest of its file still can."""


@dataclass(frozen=True)
class Limits:
    unpacked_bytes: int = 8192 * MB
    record_bytes: int = 64 * MB
    image_bytes: int = 20 * MB
    zip_entries: int = 100_000
    steps: int = 5_000
    nesting: int = 100
    containers: int = 2_000_000  # lists and objects in a record: each takes 20 times its text


def size_text(size: int) -> str:
    return f"{size // MB:,} MB" if size % MB == 0 else f"{size:,} bytes"


def too_much_unpacked(limits: Limits) -> Refusal:
    limit = size_text(limits.unpacked_bytes)
    return Refusal(f"The file unpacks to more than the limit of {limit}. Split it into parts.")


def check_steps(count: int, limits: Limits) -> None:
    if count > limits.steps:
        raise BadRecord(f"The trace has {count:,} steps; the limit is {limits.steps:,}.")
