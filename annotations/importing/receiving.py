"""How a form's files are received: within the limit, and in large pieces."""

from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.core.files import uploadhandler

from annotations.importing.uploads import check_size
from tenants.errors import TooLarge
from traceformats.limits import MB


class _LargePieces:
    """Django uses the smallest size of any handler. Each read costs gunicorn several copies."""

    chunk_size = MB // 4  # The memory for larger pieces is given back and fetched again each time.


class SizeGuard(_LargePieces, uploadhandler.FileUploadHandler):
    """Stops an oversized form before it fills the disk, even where no view has run yet."""

    def handle_raw_input(self, input_data: Any, META: Any, content_length: int, *args: Any) -> None:
        try:
            check_size(content_length)
        except TooLarge as refusal:
            raise RequestDataTooBig(refusal.detail) from None

    def receive_data_chunk(self, raw_data: bytes, start: int) -> bytes:
        return raw_data

    def file_complete(self, file_size: int) -> None:
        return None


class InMemory(_LargePieces, uploadhandler.MemoryFileUploadHandler):
    pass


class OnDisk(_LargePieces, uploadhandler.TemporaryFileUploadHandler):
    pass
