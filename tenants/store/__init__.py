"""The file store, on a disk or on S3. A file appears whole, and outlasts a backup that needs it."""

from typing import cast

from botocore.exceptions import BotoCoreError, ClientError
from django.core.files.storage import default_storage

from tenants.store.base import Store

store = cast(Store, default_storage)
STORE_ERRORS = (OSError, BotoCoreError, ClientError)
