"""Where the platform runs: database, broker, files, mail, logs and transport security.

Importing this never starts or contacts a server.
"""

import os
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured
from psycopg.conninfo import make_conninfo

from prmplatform.embedded.folder import DataFolder
from prmplatform.settings import addresses as _addresses

_env = environ.Env()
_folder = DataFolder.from_environment()
_database_url = _env.str("DATABASE_URL", "")
_redis_url = _addresses.escaped(_env.str("REDIS_URL", ""))

DEBUG = _env.bool("PRM_DEBUG", False)
WSGI_APPLICATION = "prmplatform.wsgi.application"
PRM_DATA_DIR = _folder.path
PRM_EMBEDDED_DATABASE = not _database_url

if _database_url and not _env.str("PRM_SECRET_KEY", ""):
    raise ImproperlyConfigured(
        "Set PRM_SECRET_KEY when you set DATABASE_URL. To make one: openssl rand -hex 32"
    )
SECRET_KEY = _env.str("PRM_SECRET_KEY", "") or _folder.secret_key()
SECRET_KEY_FALLBACKS = _env.list("PRM_OLD_SECRET_KEYS", default=[])
PRM_SECRET_IS_GENERATED = not _env.str("PRM_SECRET_KEY", "")

# Addresses

PRM_BASE_URL = (_env.str("PRM_BASE_URL", "") or "http://127.0.0.1:8000").rstrip("/")
_base = urlsplit(PRM_BASE_URL)
if _base.scheme not in ("http", "https") or not _base.hostname or _base.path:
    raise ImproperlyConfigured("PRM_BASE_URL must look like https://labels.example.com")
ALLOWED_HOSTS = [_base.hostname, "localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS += _env.list("PRM_ALLOWED_HOSTS", default=[])
CSRF_TRUSTED_ORIGINS = [PRM_BASE_URL]
# The only hosts that webhooks and model judges may call.
PRM_OUTBOUND_HOSTS = [
    host.strip().lower() for host in _env.list("PRM_OUTBOUND_HOSTS", default=[]) if host.strip()
]
PRM_METRICS_TOKEN = _env.str("PRM_METRICS_TOKEN", "")
PRM_WEB_PROCESSES = _env.int("PRM_WEB_PROCESSES", min(2 * (os.cpu_count() or 1), 4))
PRM_WEB_THREADS = _env.int("PRM_WEB_THREADS", 4)
# Otherwise a job that fits a model keeps every core busy, with threads that mostly wait.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

if _base.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# Database

_connection: dict[str, Any] = (
    _addresses.database("DATABASE_URL", _database_url) if _database_url else _folder.connection()
)
PRM_DATABASE_CONNINFO = make_conninfo("", **_connection)
PRM_BACKUP_DATABASE_URL = make_conninfo(
    "", **_addresses.database("PRM_BACKUP_DATABASE_URL", _env.str("PRM_BACKUP_DATABASE_URL", ""))
)
DATABASES: dict[str, dict[str, Any]] = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": _connection.pop("dbname", ""),
        "USER": _connection.pop("user", ""),
        "PASSWORD": _connection.pop("password", ""),
        "HOST": _connection.pop("host", ""),
        "PORT": _connection.pop("port", ""),
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {
            "connect_timeout": 10,
            # Only for `tenants.prepared`: Django's cursors never prepare.
            "prepare_threshold": 0 if _env.bool("PRM_PREPARED_STATEMENTS", True) else None,
            **_connection,
            "pool": {"min_size": 1, "max_size": _env.int("PRM_DATABASE_POOL", 20), "timeout": 10},
        },
    }
}

# Background work. Job rows are the truth, so a message is only a wake-up call and may be lost.

CELERY_BROKER_URL = _redis_url or "pgmq://localhost"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = (
    {"socket_connect_timeout": 2, "max_retries": 0}
    if _redis_url
    else {
        # A URI would not do: the client ignores its `?host=` and dials localhost instead.
        "conn_string": PRM_DATABASE_CONNINFO,
        "init_extension": False,
        "use_notify": True,
        "notify_throttle_interval_ms": 0,
        "wait_time_seconds": 0,
        "pool_size": 4,
        "pool_timeout": 5,
        "max_retries": 0,
    }
)
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_PUBLISH_RETRY_POLICY = {"max_retries": 1, "interval_start": 0}
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
PRM_WORKER_THREADS = _env.int("PRM_WORKER_THREADS", 12)
PRM_JOBS_PER_ORG = _env.int("PRM_JOBS_PER_ORG", 4)
PRM_JOB_LEASE_SECONDS = _env.float("PRM_JOB_LEASE_SECONDS", 60)
PRM_SWEEP_SECONDS = _env.float("PRM_SWEEP_SECONDS", 15)

# `default` is shared between processes, for rate limits. `local` is one process's own memory.
CACHES = {
    "default": {
        "BACKEND": "prmplatform.ops.cache.RedisOrLocalCache",
        "LOCATION": _redis_url,
        "OPTIONS": {"socket_connect_timeout": 1, "socket_timeout": 1},
    }
    if _redis_url
    else {
        "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
        "LOCATION": str(PRM_DATA_DIR / "cache"),
    },
    "local": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
}

# Files. They are served by views that check the caller's rights, never from a public address.

MEDIA_ROOT = PRM_DATA_DIR / "files"
PRM_DISK_RESERVE = _env.int("PRM_DISK_RESERVE_MB", 256) * 2**20
FILE_UPLOAD_PERMISSIONS = 0o600
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "tenants.store.on_disk.DiskStore"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if _bucket := _env.str("PRM_S3_BUCKET", ""):
    STORAGES["default"] = {
        "BACKEND": "tenants.store.on_s3.S3Store",
        "OPTIONS": {
            "bucket_name": _bucket,
            "endpoint_url": _env.str("PRM_S3_ENDPOINT", "") or None,
            "region_name": _env.str("PRM_S3_REGION", "") or None,
            "access_key": _env.str("PRM_S3_ACCESS_KEY", "") or None,
            "secret_key": _env.str("PRM_S3_SECRET_KEY", "") or None,
            "max_memory_size": 8 * 2**20,
        },
    }

# Static files are served from where they lie, so there is nothing to collect.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

# Mail. Without a server a terminal shows it, but a deployment's logs must not: it holds secrets.

_no_mail = "dummymail://" if _database_url else "consolemail://"
_mail = _addresses.mail(_env.str("PRM_EMAIL_URL", "") or _no_mail)
EMAIL_BACKEND = _mail["EMAIL_BACKEND"]
EMAIL_HOST = _mail["EMAIL_HOST"] or ""
EMAIL_PORT = _mail["EMAIL_PORT"]
EMAIL_HOST_USER = _mail["EMAIL_HOST_USER"] or ""
EMAIL_HOST_PASSWORD = _mail["EMAIL_HOST_PASSWORD"] or ""
EMAIL_USE_TLS = _mail.get("EMAIL_USE_TLS", False)
EMAIL_USE_SSL = _mail.get("EMAIL_USE_SSL", False)
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = _env.str("PRM_EMAIL_FROM", "") or f"PRM Platform <no-reply@{_base.hostname}>"

# Logs. A terminal gets problems as text; a deployment gets every request and job as JSON.

_log_format = _env.str("PRM_LOG_FORMAT", "") or ("json" if _database_url else "text")
_log_level = _env.str("PRM_LOG_LEVEL", "") or ("INFO" if _log_format == "json" else "WARNING")
LOGGING: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {"()": "prmplatform.ops.logs.JsonFormatter"},
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": _log_format}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # Libraries stay quiet at any level: HTTP clients would log addresses and bodies.
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "jobs": {"level": _log_level.upper()},
        "prmplatform": {"level": _log_level.upper()},
    },
}
