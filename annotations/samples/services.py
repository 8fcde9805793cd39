"""Drawing a sample, making it larger, and deleting it."""

import secrets
from collections.abc import Sequence

from django.db import connection
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotations.models import Drawn, Purpose, Sample, SamplePurpose, Trace, Unit
from annotations.rules import rules_of
from annotations.search.index import refuse_while_behind
from annotations.search.narrowing import narrow, needs_index
from annotations.work import front
from annotations.work.gate import notice_change
from tenants import audit
from tenants.bulk import insert_rows
from tenants.errors import Conflict, Invalid
from tenants.models import Membership, Project

MAX_UNITS = 5_000
MAX_TRACES = 50_000
_KEYS = {Unit.TASK.value: "task_key", Unit.TRACE.value: "id"}

# The seed orders the units, so a larger sample begins with the smaller one. The order goes on from
# the last unit that was drawn, which holds even if traces have been removed since.
_NEXT_UNITS = """
    WITH member AS (
      SELECT t.id, md5(s.seed || ':' || t.{key}) AS lot
      FROM annotations_sample s, unnest(s.population) p (id) JOIN annotations_trace t USING (id)
      WHERE s.id = %(sample)s),
    unit AS (
      SELECT lot, array_agg(id ORDER BY id) AS traces FROM member
      WHERE lot > (SELECT coalesce(max(lot), '') FROM member WHERE id IN (
        SELECT trace_id FROM annotations_drawn WHERE sample_id = %(sample)s))
      GROUP BY lot)
    SELECT traces FROM unit ORDER BY lot LIMIT %(units)s"""


def new_seed() -> int:
    """Nobody chooses a seed, or they could choose the sample."""
    return secrets.randbits(48)


def draw(
    project: Project,
    by: Membership | None,
    traces: QuerySet[Trace],
    units: int,
    *,
    purpose: SamplePurpose,
    unit: Unit = Unit.TASK,
    queued: bool = True,
    search: str = "",
) -> Sample:
    """Draw `units` tasks or traces of `traces`, all equally likely, or all if there are fewer.

    With `queued`, the queue serves them first. `search` only records how `traces` were chosen.
    """
    sample = Sample.objects.create(
        project=project,
        created_by=by,
        purpose=purpose,
        unit=unit,
        seed=new_seed(),
        search=search,
        queued=queued,
    )
    work = traces.filter(project=project, purpose=Purpose.WORK).order_by()
    select, params = work.values("id", "task_key").query.sql_with_params()
    with connection.cursor() as db:
        db.execute(
            f"""UPDATE annotations_sample SET (population, population_size) = (
                  SELECT coalesce(array_agg(id), '{{}}'), count(DISTINCT {_KEYS[unit]})
                  FROM ({select}) chosen (id, task_key)) WHERE id = %s""",
            [*params, sample.pk],
        )
    return enlarge(sample, units)


def enlarge(sample: Sample, units: int) -> Sample:
    """Draw on, from the same population, until the sample has this many units."""
    sample = Sample.objects.select_for_update(no_key=True).get(pk=sample.pk)
    with connection.cursor() as db:
        wanted = {"sample": sample.pk, "units": max(units - sample.size, 0)}
        db.execute(_NEXT_UNITS.format(key=_KEYS[sample.unit]), wanted)
        more = [pks for (pks,) in db.fetchall()]
    if sum(map(len, more)) > MAX_TRACES:
        text = _("These tasks have more than %s traces. Draw fewer.")
        raise Invalid({"tasks": text % f"{MAX_TRACES:,}"})
    add(sample, more)
    return sample


def add(sample: Sample, units: Sequence[Sequence[int]], chances: Sequence[float] = ()) -> None:
    """Record units that were drawn, each as its traces, and with its chance if these differ."""
    rows = [
        {"trace_id": pk, "position": sample.size + at, "chance": chances[at] if chances else None}
        for at, pks in enumerate(units)
        for pk in pks
    ]
    insert_rows(Drawn, rows, sample_id=sample.pk)
    if sample.queued:
        places = {pk: sample.size + at for at, pks in enumerate(units) for pk in pks}
        front.bring_forward(sample.project_id, front.SAMPLES, places)
    sample.size += len(units)
    sample.save(update_fields=["size"])


def traces_to_compare(by: Membership, project: Project, search: str) -> QuerySet[Trace]:
    traces = narrow(by, project, Trace.objects.filter(project=project), search)
    if needs_index(search):
        refuse_while_behind(project)
    if not traces.filter(purpose=Purpose.WORK).exists():
        text = _("No trace matches this search.") if search else _("Import traces first.")
        raise Invalid({"search" if search else "tasks": text})
    return traces


def draw_to_compare(by: Membership, project: Project, tasks: int, search: str = "") -> Sample:
    traces = traces_to_compare(by, project, search)
    sample = draw(project, by, traces, tasks, purpose=SamplePurpose.COMPARE, search=search)
    audit.record(by, "sample.drawn", project, sample=sample.pk, tasks=sample.size)
    return sample


def check_size(sample: Sample, tasks: int) -> None:
    _refuse_unless_to_compare(sample)
    if tasks < sample.size:
        raise Invalid({"tasks": _("This sample has %s tasks. It can only grow.") % sample.size})


def resize(by: Membership, sample: Sample, tasks: int) -> Sample:
    check_size(sample, tasks)
    sample = enlarge(sample, tasks)
    audit.record(by, "sample.enlarged", sample.project, sample=sample.pk, tasks=sample.size)
    return sample


def delete_sample(by: Membership, sample: Sample) -> None:
    """Labels stay. Traces that no other sample has queued go back to priority 0."""
    _refuse_unless_to_compare(sample)
    others = Drawn.objects.filter(sample__queued=True).exclude(sample=sample)
    alone = Trace.objects.filter(drawn__sample=sample).exclude(drawn__in=others)
    front.send_back(sample.project_id, front.SAMPLES, list(alone.values_list("pk", flat=True)))
    notice_change(rules_of(sample.project))  # a target may be waiting for some of them
    audit.record(by, "sample.deleted", sample.project, sample=sample.pk)
    sample.delete()


def _refuse_unless_to_compare(sample: Sample) -> None:
    if sample.purpose != SamplePurpose.COMPARE:
        raise Conflict(_("This sample belongs to a target or an audit, and cannot be changed."))
