"""Prometheus metrics. No label names an organization, a project or a person."""

import os
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings
from django.db.models import Count, Min, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from jobs.models import UNFINISHED, Job, State
from tenants.disk import disks
from tenants.models import Organization
from tenants.rls import tenant

REQUEST_SECONDS = Histogram(
    "prm_http_request_seconds",
    "Time until the response's first byte.",
    ["method", "route", "status"],
    buckets=[0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10],
)


class JobCollector(Collector):
    """Read from the job rows, so that any web server can speak for all workers."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        now = oldest = timezone.now()
        recent = Q(state__in=UNFINISHED) | Q(finished_at__gt=now - timedelta(hours=1))
        groups = Job.objects.filter(recent).values_list("kind", "state")
        counts: Counter[tuple[str, str]] = Counter()
        for org in Organization.objects.values_list("pk", flat=True):
            with tenant(org):
                for kind, state, count, since in groups.annotate(Count("pk"), Min("created_at")):
                    counts[kind, state] += count
                    if state == State.QUEUED:
                        oldest = min(oldest, since)
        jobs = GaugeMetricFamily(
            "prm_jobs", "Unfinished jobs, and those of the last hour.", labels=["kind", "state"]
        )
        for kind in settings.JOB_KINDS:
            for state in State.values:
                jobs.add_metric([kind, state], counts[kind, state])
        yield jobs
        yield GaugeMetricFamily(
            "prm_oldest_queued_job_seconds",
            "The age of the oldest job that waits for a worker.",
            value=(now - oldest).total_seconds(),
        )


class DiskCollector(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        free = GaugeMetricFamily("prm_disk_free_bytes", "Free space.", labels=["disk"])
        low = GaugeMetricFamily(
            "prm_disk_low", "1 while only the reserve is left, or less.", labels=["disk"]
        )
        for name, disk in disks().items():
            free.add_metric([name], disk.free)
            low.add_metric([name], not disk.has_room())
        yield from (free, low)


def metrics(request: HttpRequest) -> HttpResponse:
    token = settings.PRM_METRICS_TOKEN
    given = request.headers.get("Authorization", "")
    if not token or not constant_time_compare(given, f"Bearer {token}"):
        raise Http404
    registry = CollectorRegistry()
    registry.register(JobCollector())
    registry.register(DiskCollector())
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)
    else:
        registry.register(REQUEST_SECONDS)
    return HttpResponse(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)
