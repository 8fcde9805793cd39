from datetime import timedelta

from django.utils import timezone

from annotations.models import Assignment
from annotations.quality_settings import change_settings
from annotations.rules import rules_of
from annotations.work.decisions import set_reference
from annotations.work.purposes import set_purpose
from tests.world import first_error, plain

RIGHT, WRONG = first_error(1), first_error(0)


def known(world, project, purpose, count=1, answer=RIGHT):
    """Adds traces named gold0, gold1 and so on, with `answer` as their reference."""
    ids = [f"{purpose}{i}" for i in range(count)]
    world.add(project, [plain(id) for id in ids])
    with world.tenant():
        rules, traces = rules_of(project), [world.trace(project, id) for id in ids]
        for trace in traces:
            set_reference(rules, world.lead, trace.pk, answer)
        set_purpose(world.lead, rules, [trace.pk for trace in traces], purpose)
    return traces


def configure(world, project, **settings):
    with world.tenant():
        change_settings(world.lead, project, **settings)


def run_out(assignment):
    past = timezone.now() - timedelta(seconds=1)
    Assignment.objects.filter(pk=assignment.pk).update(expires_at=past)
