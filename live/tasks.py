"""Celery looks for an app's tasks here."""

from live.background import assemble_waiting

__all__ = ["assemble_waiting"]
