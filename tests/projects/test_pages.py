from annotations.rules import rules_of
from annotations.schemes import PRESETS
from prmplatform.projects.services import change_config
from tenants.models import Project
from tenants.selectors import members_of

NEW = "/o/acme/new-project/"
SETTINGS = "/o/acme/p/p/settings/"
EDITOR = SETTINGS + "config/"


def test_a_project_is_made_from_a_preset_with_a_slug_from_its_name(world):
    form = {"name": "Tide Agents", "mode": "ternary", "overlap": 2, "members": "labeler@acme.test"}
    answer = world.browser(world.lead).post(NEW, form)
    assert answer.url == "/o/acme/p/tide-agents/"
    project = Project.objects.get()
    assert (rules_of(project).overlap, rules_of(project).version.text) == (2, PRESETS["ternary"])
    assert set(members_of(project)) == {world.lead, world.labeler}


def test_a_refused_project_keeps_what_was_typed(world):
    world.project()
    lead = world.browser(world.lead)
    form = {"name": "P", "mode": "yaml", "overlap": 1, "config": PRESETS["edit"]}
    assert "Another project has this short name" in lead.post(NEW, form).text
    wrong = PRESETS["edit"].replace("show_diff: true", "show_diff: sometimes")
    page = lead.post(NEW, form | {"name": "工具", "config": wrong}).text
    assert "Latin letters" in page
    assert "Line 10, show_diff" in page
    assert "show_diff: sometimes" in page
    assert Project.objects.count() == 1


def test_new_rules_reach_the_existing_traces_and_refused_ones_change_nothing(world):
    project = world.project(traces=1)
    lead = world.browser(world.lead)
    shown = {f.name: f.value() for f in lead.get(SETTINGS).context["form"] if f.value()}
    refused = lead.post(SETTINGS, shown | {"name": "Q", "overlap": 5, "consensus": "agree"})
    assert "at least 5" in refused.text
    assert Project.objects.get().name == "P"
    lead.post(SETTINGS, shown | {"name": "Q", "overlap": 3})
    assert (Project.objects.get().name, world.trace(project).overlap) == ("Q", 3)


def test_a_browsers_line_ends_make_no_new_version(world):
    project = world.project("edit")
    form = {"do": "save", "base": 1, "config": PRESETS["edit"].replace("\n", "\r\n")}
    assert world.browser(world.lead).post(EDITOR, form).status_code == 302
    assert rules_of(project).version.number == 1


def test_saving_over_another_leads_version_asks_first(world):
    project = world.project()
    change_config(world.owner, project, PRESETS["ternary"])
    lead = world.browser(world.lead)
    form = {"do": "save", "base": 1, "config": PRESETS["edit"]}
    warned = lead.post(EDITOR, form)
    assert "version 2 was made while you were editing" in warned.text
    lead.post(EDITOR, form | {"base": warned.context["base"]})
    assert rules_of(project).version.text == PRESETS["edit"]


def test_the_history_shows_what_changed_and_opens_an_old_version(world):
    project = world.project("edit")
    change_config(world.lead, project, PRESETS["edit"].replace("Rewrite what", "<Mend> what"))
    lead = world.browser(world.lead)
    assert '"diff-add">+    description: &lt;Mend&gt;' in lead.get(SETTINGS + "versions/").text
    assert lead.get(EDITOR, {"version": 1}).context["text"] == PRESETS["edit"]
    assert lead.get(EDITOR, {"version": 3}).status_code == 404
