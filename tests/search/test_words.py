import json
import random
import re

from django.db import connection

from annotations.models import IndexBacklog, WordOrder, WordSet
from annotations.search.background import catch_up, resume_indexing
from annotations.search.narrowing import matches, narrow
from annotations.search.words import FOLD_TO_ASCII, fold, holds_any
from annotations.traces.removal import delete_traces
from annotations.visibility import traces_of
from tenants.rls import tenant
from tests.search.helpers import chat, found, indexed, refusal, rows
from tests.world import World, plain


def test_results_equal_a_plain_scan(world):
    draw = random.Random(16)
    vocabulary = [f"w{n}" for n in range(200)]
    weights = [1 / (rank + 1) for rank in range(200)]

    def words(count):
        return " ".join(draw.choices(vocabulary, weights, k=count))

    texts = {f"t{n}": [words(draw.choice([3, 40, 400])) for _ in range(3)] for n in range(60)}
    project = indexed(world, traces=[chat(id, *turns) for id, turns in texts.items()])
    for _ in range(40):
        terms = [
            (draw.random() < 0.3, words(draw.randint(1, 3))) for _ in range(draw.randint(1, 2))
        ]
        line = " ".join(f'{"-" * no}"{phrase.upper()}"' for no, phrase in terms)
        scanned = {
            id
            for id, turns in texts.items()
            if all(no != any(re.search(rf"\b{p}\b", t) for t in turns) for no, p in terms)
        }
        member, paged = draw.choice([world.lead, world.client]), draw.random() < 0.5
        traces = narrow(member, project, traces_of(member, project), line, paged=paged)
        assert set(traces.values_list("external_id", flat=True)) == scanned, line
        others = project.traces.exclude(matches(member, project, line))
        assert set(others.values_list("external_id", flat=True)) == texts.keys() - scanned, line
    # An export asks about every trace, which must not repeat the lookup.
    asked = project.traces.annotate(found=matches(world.lead, project, "w1")).explain()
    assert "hashed SubPlan" in asked


def test_identifiers_chinese_and_escaped_text_are_found_with_their_step(world):
    call = ("bash", {"command": "cd src\ntest_parse_config 配置文件"}, "\x1b[31mFailed\x1b[0m\0")
    many = " ".join(f"n{number}" for number in range(56_000))
    indexed(
        world,
        traces=[
            chat("a", "Hello", call, task="Die Straße ins Cafe\u0301"),
            chat("b", "I parse config files. 文件的配置", "Second step"),
            chat("c", many),
        ],
    )
    api = world.api(world.lead)
    expected = {
        "parse_config": "a",
        "config": "a b",
        '"parse config"': "b",
        "配置文件": "a",
        "配置 -bash": "b",
        "STRASSE café failed": "a",
        '"配置 second"': "",
        "conf": "",
        '"n55291 n55292 n55293 n55294 n55295 n55296"': "c",
    }
    assert {line: found(api, line) for line in expected} == expected
    outside, inside = rows(api, "parse_config café")[0]["hits"]
    assert outside == {"step": None, "snippet": "Die Straße ins Café"}
    assert inside["step"] == 1 and "src test_parse_config 配置文件" in inside["snippet"]
    assert "hits" not in rows(api, "-config")[0]
    assert "no letter or digit" in refusal(api, "+++")
    assert "Wildcards" in refusal(api, "conf*")


def test_only_staff_find_notes_and_nobody_finds_the_ground_truth(world):
    project = indexed(world, "per_step", traces=[plain("a", 1, ground_truth="kiwi"), plain("b")])
    detail = {"0": {"label": "correct", "notes": "A rare precedent"}}
    world.label(project, world.labeler, {"process_reward": {"step_details": detail}})
    lead = world.api(world.lead)
    assert lead.get("projects/p/search-index/").json() == {"indexed": 1, "total": 2}
    for member in (world.lead, world.reviewer):
        [row] = rows(world.api(member), 'think "rare precedent"')
        assert row["hits"][-1] == {"step": 0, "snippet": "A rare precedent"}
    for member, everything in ((world.client, "a b"), (world.labeler, "a")):
        api = world.api(member)
        assert found(api, "precedent") == found(api, '"rare precedent"') == ""
        assert found(api, "-precedent think") == everything
        assert found(api, "kiwi") == ""


def test_nothing_crosses_projects_or_organizations_and_erasing_leaves_no_entry(world):
    ours = indexed(world, traces=[chat("ours", "shared")])
    indexed(world, slug="q", traces=[chat("other", "shared secret")])
    with tenant(world.stranger.org_id):
        abroad = World.__new__(World)
        abroad.org, abroad.lead, abroad.team = world.stranger.org, world.stranger, []
        indexed(abroad, traces=[chat("theirs", "shared secret")])
    api = world.api(world.lead)
    assert (found(api, "shared"), found(api, "secret")) == ("ours", "")
    assert found(world.api(world.stranger), "shared") == "theirs"
    one, two, three = (
        {*hashes} - {0} for hashes in WordSet.objects.values_list("hashes", flat=True)
    )
    assert not (one & two or one & three or two & three)
    connection.check_constraints()
    delete_traces([world.trace(ours, "ours").pk])
    assert (WordSet.objects.count(), WordOrder.objects.count()) == (2, 1)


def test_the_index_says_when_it_is_behind_and_catches_up(world, django_capture_on_commit_callbacks):
    project = world.project(traces=60)
    # As the first release stored them.
    project.traces.update(tools=[], reward=1)
    api = world.api(world.lead)
    assert api.get("projects/p/search-index/").json() == {"indexed": 0, "total": 60}
    assert found(api, "think") == found(api, "-think") == ""
    with django_capture_on_commit_callbacks(execute=True):
        resume_indexing()
    assert len(rows(api, "think reward:none")) == 60
    lines = "\n".join(json.dumps(plain(f"new{n}")) for n in range(60))
    api.result(api.upload("projects/p/imports/", lines.encode()))
    assert api.get("projects/p/search-index/").json() == {"indexed": 120, "total": 120}
    IndexBacklog.objects.create(project=project, traces=[10**9])
    catch_up(project)
    assert not IndexBacklog.objects.exists()


def test_the_quick_look_for_a_word_misses_no_letter_that_folds_to_ascii():
    letters = (chr(code) for code in range(0x80, 0x20000) if chr(code).isalpha())
    to_ascii = {one for one in letters if re.search("[a-z]", fold(one))}
    assert to_ascii == set(FOLD_TO_ASCII)
    assert holds_any("Die STRAßE", ["strasse"]) and holds_any("配置 Café", ["café"])
    assert not holds_any("配置 STREET", ["strasse"])


def test_a_phrase_of_the_task_is_found_whether_or_not_a_prompt_repeats_it(world):
    task = {"task_description": "Count the red boxes"}
    prompt = [{"role": "user", "content": "Please count the red boxes now"}]
    said = [{"role": "assistant", "content": "Three."}]
    records = [
        task | {"id": "repeated", "messages": prompt + said},
        task | {"id": "once", "messages": [{"role": "user", "content": "boxes: red"}, *said]},
    ]
    project = indexed(world, traces=records)
    for line, count in (('"the red boxes"', 2), ('"boxes now"', 1), ('"boxes boxes"', 0)):
        assert narrow(world.lead, project, project.traces.all(), line).count() == count
