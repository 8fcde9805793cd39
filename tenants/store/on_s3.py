import os
from io import BytesIO
from typing import IO, Any, cast

from storages.backends.s3 import S3Storage

from tenants.store.base import Store


class S3Store(Store, S3Storage):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        # A fork must not talk over its parent's connections. The pickled state holds none.
        os.register_at_fork(after_in_child=lambda: self.__setstate__(self.__getstate__()))

    def open_range(self, name: str, span: range) -> IO[bytes]:
        """Streams only those bytes. `open` would fetch the whole object first."""
        if not span:
            return BytesIO()
        stored = self.bucket.Object(self._normalize_name(name))
        return cast(IO[bytes], stored.get(Range=f"bytes={span.start}-{span.stop - 1}")["Body"])

    def delete_now(self, name: str) -> None:
        S3Storage.delete(self, name)
