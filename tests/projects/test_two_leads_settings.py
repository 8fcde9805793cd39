"""Two leads who change a project's settings at the same time."""

import html

import pytest

from annotations.rules import rules_of
from prmplatform.projects.services import change_rules
from tests.projects.helpers import (
    TERNARY,
    sent,
)


@pytest.mark.parametrize(
    ("path", "route", "first", "second"),
    [
        ("settings/", "", ("overlap", 2, 2), ("name", "Q", "Q")),
        ("quality/", "quality/", ("gold_rate", "7", 0.07), ("require_test", True, True)),
    ],
)
def test_two_leads_who_change_different_settings_both_keep_theirs(
    world, path, route, first, second
):
    world.project()
    lead, url = world.browser(world.lead), f"/o/acme/p/p/{path}"
    page = lead.get(url)
    assert 'name="shown"' in page.text
    for name, typed, _stored in (first, second):
        assert lead.post(url, sent(page, **{name: typed})).status_code == 302
    now = world.api(world.lead).get(f"projects/p/{route}").json()
    assert (now[first[0]], now[second[0]]) == (first[2], second[2])


def test_a_lead_is_told_before_replacing_another_leads_value(world):
    project = world.project()
    lead, url = world.browser(world.lead), "/o/acme/p/p/settings/"
    page = lead.get(url)
    change_rules(world.owner, project, overlap=2, cap=9, anonymous=True)
    told = lead.post(url, sent(page, overlap=3, name="Mine"))
    assert "Someone else has set this to “2”" in html.unescape(told.text)
    assert rules_of(project).overlap == 2
    lead.post(url, sent(told))
    project.refresh_from_db()
    rules = rules_of(project)
    assert (rules.overlap, rules.cap, rules.anonymous, project.name) == (3, 9, True, "Mine")


@pytest.mark.parametrize(
    ("route", "change", "expected"),
    [
        ("", {"overlap": 2}, {"overlap": 1}),
        ("", {"config": TERNARY}, {"scheme_version": 1}),
        ("quality/", {"gold_rate": 0.5}, {"gold_rate": 0}),
    ],
)
def test_a_patch_may_name_the_values_that_it_expects(world, route, change, expected):
    world.project()
    api, path = world.api(world.lead), f"projects/p/{route}"
    codes = [api.send("PATCH", path, change | {"expected": expected}).status_code for _ in range(2)]
    assert codes == [200, 409]
    assert api.send("PATCH", path, change).status_code == 200
    assert api.send("PATCH", path, {"expected": {"overlapp": 1}}).status_code == 400
