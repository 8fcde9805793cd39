import errno
import hashlib
import random
from contextlib import closing
from pathlib import Path

import pytest

from exports.writing.pieces import PIECE, Pieces


def test_pieces_of_any_size_arrive_in_order_with_their_checksum(tmp_path):
    draw = random.Random(0)
    parts = [draw.randbytes(size) for size in (3, PIECE - 1, 12 * PIECE + 5, 0, 70)]
    pieces = Pieces(tmp_path / "file", synced=False)

    with closing(pieces):
        for part in parts:
            pieces.write(part)

    assert (tmp_path / "file").read_bytes() == b"".join(parts)
    assert pieces.digest.digest() == hashlib.sha256(b"".join(parts)).digest()


@pytest.mark.parametrize("size", [1, PIECE, 3 * PIECE, 20 * PIECE])
def test_a_full_disk_is_reported_even_for_the_last_piece(size):
    pieces = Pieces(Path("/dev/full"), synced=False)

    with pytest.raises(OSError) as failure, closing(pieces) as file:
        file.write(bytes(size))

    assert failure.value.errno == errno.ENOSPC
