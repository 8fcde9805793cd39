from annotations.models import Assignment, Cursor
from annotations.rules import rules_of
from annotations.work.leases import release
from annotations.work.queue import NoWork
from annotations.work.submit import skip_or_flag


def test_a_cursor_follows_its_labeler_and_goes_back_for_a_freed_seat(world):
    project = world.project(traces=230, overlap=1)
    rules, held = rules_of(project), world.take(project, world.labeler2)

    def skip_next():
        taken = world.take(project, world.labeler)
        skip_or_flag(rules, world.labeler, taken.pk, "")
        return taken.trace

    for number in range(1, 220):
        trace = skip_next()
        assert trace.external_id == f"t{number}"
    assert trace.pk - Cursor.objects.get(member=world.labeler).position <= 100

    release(rules, Assignment.objects.filter(pk=held.pk))
    rest = [skip_next().external_id for _ in range(11)]
    assert rest == ["t0", *(f"t{number}" for number in range(220, 230))]
    assert world.take(project, world.labeler) == NoWork.EMPTY
