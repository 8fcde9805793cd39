"""Where Celery looks for this app's tasks."""

from annotations.search.background import index_backlog

__all__ = ["index_backlog"]
