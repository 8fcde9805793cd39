"""What needs a lead's attention, across their projects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Count, QuerySet
from django.template.defaultfilters import date as format_date
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import ngettext

from annotations.assigning.batches import batches_of
from annotations.models import Batch, Decision, Labeler, Purpose, Question, Review, Status, Trace
from annotations.work.reviews import VOIDED
from jobs.models import Job, State
from redaction.models import SecretReport
from tenants.models import Membership, Project
from tenants.selectors import projects_of

SOON = timedelta(days=3)
RECENT = timedelta(days=3)
# Their pages tell what failed.
_JOB_PAGES = {
    "import": "imports",
    "label_import": "imports",
    "undo": "imports",
    "export": "exports",
    "judge": "judges",
}


@dataclass
class Item:
    project: Project
    kind: str
    count: int
    text: str
    url: str

    @property
    def is_late(self) -> bool:
        return self.kind == "overdue"


def attention_for(member: Membership) -> list[Item]:
    """What is late comes first."""
    projects = list(projects_of(member).filter(archived_at=None).select_related("org"))
    items = [*_due(projects), *_waiting(projects), *_failed(projects)]
    return sorted(items, key=lambda item: (not item.is_late, item.project.name))


def _url(project: Project, page: str, query: str = "") -> str:
    return reverse(page, args=[project.org.slug, project.slug]) + query


def _due(projects: Sequence[Project]) -> Iterator[Item]:
    horizon = timezone.localdate() + SOON
    near = Batch.objects.filter(project__in=projects, due__lte=horizon, finished_at=None)
    pks = set(near.values_list("project_id", flat=True))
    for project in (project for project in projects if project.pk in pks):
        for batch in batches_of(project):
            left = batch.progress.total - batch.progress.counts[Status.FINAL]
            if not (left and batch.due and batch.due <= horizon):
                continue
            text = ngettext(
                "Batch “%(name)s”, due %(day)s, has %(n)s trace without a final label",
                "Batch “%(name)s”, due %(day)s, has %(n)s traces without a final label",
                left,
            ) % {"name": batch.name, "day": format_date(batch.due, "j M"), "n": f"{left:,}"}
            url = _url(project, "traces", f"?batch={batch.pk}&purpose=work")
            yield Item(project, "overdue" if batch.overdue else "due_soon", left, text, url)


def _counted(rows: QuerySet[Any], projects: Sequence[Project]) -> Iterator[tuple[Project, int]]:
    counts = dict(rows.filter(project__in=projects).values_list("project").annotate(Count("pk")))
    return ((project, counts[project.pk]) for project in projects if project.pk in counts)


def _waiting(projects: Sequence[Project]) -> Iterator[Item]:
    def item(project: Project, kind: str, n: int, text: str, page: str, query: str = "") -> Item:
        return Item(project, kind, n, text % {"n": f"{n:,}"}, _url(project, page, query))

    for project, n in _counted(SecretReport.objects.all(), projects):
        text = ngettext("%(n)s secret was reported", "%(n)s secrets were reported", n)
        yield item(project, "secrets", n, text, "secrets")
    for project, n in _counted(Trace.objects.filter(status=Status.FLAGGED), projects):
        text = ngettext("%(n)s trace is flagged", "%(n)s traces are flagged", n)
        yield item(project, "flagged", n, text, "traces", "?status=flagged")
    disputed = Trace.objects.filter(status=Status.DISPUTED, purpose=Purpose.WORK)
    for project, n in _counted(disputed, projects):
        text = ngettext("%(n)s dispute needs a decision", "%(n)s disputes need a decision", n)
        yield item(project, "disputes", n, text, "disputes")
    work = Review.objects.filter(assignment__trace__purpose=Purpose.WORK)
    for project, n in _counted(work.filter(~VOIDED, decision=Decision.PENDING), projects):
        text = ngettext("%(n)s answer waits for review", "%(n)s answers wait for review", n)
        yield item(project, "reviews", n, text, "reviews")
    for project, n in _counted(Question.objects.filter(answered_at=None), projects):
        text = ngettext("%(n)s question needs an answer", "%(n)s questions need an answer", n)
        yield item(project, "questions", n, text, "questions")
    paused = Labeler.objects.filter(member__is_active=True).exclude(pause="")
    for project, n in _counted(paused, projects):
        text = ngettext("%(n)s person is paused", "%(n)s people are paused", n)
        yield item(project, "paused", n, text, "quality")


def _failed(projects: Sequence[Project]) -> Iterator[Item]:
    failed = Job.objects.filter(state=State.FAILED, finished_at__gte=timezone.now() - RECENT)
    for page in dict.fromkeys(_JOB_PAGES.values()):
        kinds = [kind for kind, own in _JOB_PAGES.items() if own == page]
        for project, n in _counted(failed.filter(kind__in=kinds), projects):
            texts = {
                "imports": ngettext("%(n)s import failed", "%(n)s imports failed", n),
                "exports": ngettext("%(n)s export failed", "%(n)s exports failed", n),
                "judges": ngettext("%(n)s judge run failed", "%(n)s judge runs failed", n),
            }
            yield Item(project, f"failed_{page}", n, texts[page] % {"n": n}, _url(project, page))
