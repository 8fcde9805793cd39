"""The REST client of PRM Platform."""

from prm_client.client import Client
from prm_client.errors import ApiError, ChecksumError, JobFailed, PrmError, Unavailable
from prm_client.logger import Logger
from prm_client.types import Download, ExportFile, Imported, Job, Problem, Project

__all__ = [
    "ApiError",
    "ChecksumError",
    "Client",
    "Download",
    "ExportFile",
    "Imported",
    "Job",
    "JobFailed",
    "Logger",
    "PrmError",
    "Problem",
    "Project",
    "Unavailable",
]
