"""Whether deleting a trace would delete something that a person did."""

from datetime import datetime

from django.db.models import Exists, OuterRef, Q

from annotations.models import Assignment, Explanation, Kind, Purpose, Revision

Span = tuple[datetime, datetime]


def has_human_work(came_with_import: Span | None = None) -> Q:
    """A condition for traces: an answer, draft, question, decision, or a lead's reference or gold.

    `came_with_import` is the time in which an import ran. What it brought along does not count,
    since its file still holds that.
    """
    begun = Assignment.objects.filter(
        Q(draft__isnull=False) | Q(annotation__isnull=False) | Q(has_questions=True)
    )
    by_people = Q(annotation__kind__in=(Kind.HUMAN, Kind.ADJUDICATION))
    # A reference that came inside a trace's own record has no author.
    by_lead = Q(annotation__kind=Kind.REFERENCE, author__isnull=False)
    labels = Revision.objects.filter(by_people | by_lead, annotation__trace=OuterRef("pk"))
    set_aside = ~Q(purpose=Purpose.WORK)
    if came_with_import:
        # A revision's own time is whatever its file said, so only an annotation's can be trusted.
        earlier = Revision.objects.filter(annotation=OuterRef("annotation"), pk__lt=OuterRef("pk"))
        labels = labels.filter(~Q(annotation__created_at__range=came_with_import) | Exists(earlier))
        set_aside &= ~Q(purpose_set_at__range=came_with_import)
    return Q(
        Exists(begun.filter(trace=OuterRef("pk")))
        | Exists(labels)
        | Exists(Explanation.objects.filter(trace=OuterRef("pk")).exclude(text=""))
        | set_aside
    )
