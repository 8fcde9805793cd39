import re
from datetime import timedelta

from django.utils import timezone

from annotations.models import Batch, Trace
from annotations.rules import rules_of
from annotations.work.submit import skip_or_flag
from tests.quality.helpers import RIGHT, WRONG, configure, known
from tests.world import plain


def next_step(world):
    page = world.browser(world.lead).get("/o/acme/p/p/").text
    found = re.search(r'aria-current="step".*?<a [^>]*>(.*?)</a>', page, re.S)
    return found and found[1]


def test_a_new_project_leads_from_import_to_export(world):
    project = world.project()
    assert next_step(world) == "Import traces"
    world.add(project, [plain("t0")])
    assert next_step(world) == "Label traces"
    world.label(project, world.labeler, RIGHT)
    assert next_step(world) == "Export the labels"
    world.api(world.lead).post("projects/p/exports/", {"format": "annotations"})
    assert next_step(world) is None


def test_tabs_and_the_home_page_count_what_waits_and_what_is_late(world):
    project = world.project(traces=2, overlap=2)
    configure(world, project, review_rate=1)
    world.label(project, world.labeler, RIGHT)
    world.label(project, world.reviewer, WRONG)
    due = timezone.localdate() - timedelta(days=2)
    Trace.objects.update(batch=Batch.objects.create(project=project, name="May", due=due))

    def counts(member):
        return re.findall(
            r'title="(\d+ waiting[^"]*)"', world.browser(member).get("/o/acme/p/p/").text
        )

    assert counts(world.lead) == ["2 waiting for review", "1 waiting for a decision"]
    assert counts(world.reviewer) == counts(world.labeler) == []  # It is their own work.
    items = world.api(world.lead).get("attention/").json()["items"]
    assert [(i["kind"], i["count"]) for i in items] == [
        ("overdue", 2),
        ("disputes", 1),
        ("reviews", 2),
    ]
    assert items[0]["text"] in world.browser(world.lead).get("/o/acme/").text
    assert world.api(world.outsider).get("attention/").json()["items"] == []


def test_each_count_of_the_overview_equals_the_list_that_it_links_to(world):
    project = world.project(traces=2)
    known(world, project, "gold", 3)
    configure(world, project, gold_rate=1)
    held = world.take(project, world.labeler)
    skip_or_flag(rules_of(project), world.labeler, held.pk, "Broken", flag=True)
    pages = world.browser(world.lead)
    tile = r'<a class="stat[^"]*" href="([^"]*status=[^"]*)">.*?stat-value">(\d+)'
    tiles = re.findall(tile, pages.get("/o/acme/p/p/").text)
    listed = [len(pages.get(url.replace("&amp;", "&")).context["page"].rows) for url, _ in tiles]
    assert listed == [int(count) for _, count in tiles] == [0, 2, 1]
