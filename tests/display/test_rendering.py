import html
import json
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotations.display import render_markdown, render_trace
from annotations.display.calls import read_call
from annotations.display.code import diff_of, highlight, render_command
from annotations.display.layout import Layout
from annotations.display.markdown import render_prose
from annotations.display.render import Renderer
from annotations.display.terminal import render_terminal
from annotations.display.text import chunks
from tests.display import samples
from tests.display.samples import call, trace_of
from tests.effort import examples
from traceformats.trace import Call, Message, Result, Step, WebAction

MARKUP = (
    '<script>x</script><img src="//a.invalid/x" onerror=x>![p](//a.invalid/p) [l](javascript:x)'
)


def text_of(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


def tags_of(markup):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(markup)
    return found


def everywhere(text):
    result = Result(content=text)
    step = Step(
        context=[
            Message(role="system", content=text),
            Message(role="user", content=text, name=text),
        ],
        reasoning=text,
        message=f"```{text}\n{text}\n```\n${text}$\n|a|\n|:-:|\n|{text}|",
        calls=[
            Call(name=text, arguments=text, result=result),
            call("bash", json.dumps({text: [text]}), command=text, path=text),
            call("edit", text, path=text + ".py", old_str=text, new_str=text * 2),
        ],
        observations=[result],
        web=WebAction(action_type=text, element=text, url=text),
        metadata={text: text},
    )
    tools = [{"function": {"name": text, "description": text}}]
    fields = {"task": text, "final_answer": text, "patch": text, "ground_truth": text}
    return render_trace(trace_of(step, tools=tools, **fields), ground_truth=True, metadata=True)


def assert_inert(markup):
    markup.encode()
    for tag, attributes in tags_of(markup):
        assert tag not in ("script", "img", "a", "iframe", "style", "link")
        assert not {"style", "src", "href", "onerror"} & set(attributes)


def test_markup_anywhere_in_a_trace_shows_as_text():
    page = everywhere(MARKUP)
    assert_inert(page)
    assert MARKUP in text_of(page)


PIECES = [
    *"<>\"'&$`*_\n\\[]{}|#-\x00\r\ud83d\ufdd0",
    "\x1b[",
    "38;5;",
    "m",
    "0",
    "a ",
    "<a>",
    "```",
]


@examples(60)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_renders_inert(text):
    assert_inert(everywhere(text))


def test_invisible_characters_are_shown():
    result = json.dumps({"inner": "half \ud83d"})
    step = Step(message="*a\x00b*", calls=[call("f", "c\x08d\u202ee"), call("g", result)])
    shown = text_of(render_trace(trace_of(step)))
    assert all(part in shown for part in ("a␀b", "c␈d⟨U+202E⟩e", "half ⟨U+D83D⟩"))


def test_json_inside_json_is_a_tree_that_keeps_its_digits():
    page = render_trace(samples.agent())
    assert '<b>total</b><div class="value" dir="auto"><span class="literal">' in page
    assert ">12345678901234567890123<" in page


def test_a_tree_keeps_repeated_keys_and_tells_strings_from_numbers():
    step = Step(calls=[Call(name="f", arguments='{"a": "12", "a": 1.50, "b": NaN}')])
    page = render_trace(trace_of(step))
    assert "<q>12</q>" in page
    assert "a12a1.50bNaN" in text_of(page)


@pytest.mark.parametrize("arguments", ['{"port": "Brest"', '{"a":' * 5000])
def test_arguments_that_do_not_parse_stay_text_with_a_warning(arguments):
    page = render_trace(trace_of(Step(calls=[Call(name="tides", arguments=arguments)])))
    assert arguments in text_of(page)
    assert "not valid JSON" in page


@pytest.mark.parametrize("text", ["2*3*4 = 24", "call __init__ or a_b_c", "a \\* b &lt; c"])
def test_markdown_leaves_arithmetic_and_names_as_written(text):
    assert text_of(render_prose(text)).strip() == text


def test_code_without_a_fence_keeps_its_indentation_and_a_new_line_starts_afresh():
    drawn = render_prose("for x in xs\n**Note**\n    go(x)\n\n  stop()")
    assert "xs<br><strong>Note</strong><br>    go(x)" in drawn
    assert ">  stop()" in drawn


@pytest.mark.parametrize(
    ("text", "easily_lost"),
    [
        ("| Goal | Command |\n|---|---|\n| Count | `cat a.log | wc -l` |", "wc -l"),
        ("| a |\n|---|\n| 1 | $x$ |", "$x$"),
        ("```rm -rf build\nls\n```", "rm -rf build"),
        ("```python title=$a$.py\nx = 1\n```", "title=$a$.py"),
        ("> " * 150 + "deep", "deep"),
    ],
)
def test_markdown_hides_no_text(text, easily_lost):
    assert easily_lost in text_of(render_prose(text))


def test_markdown_that_loses_nothing_stays_formatted():
    table = "| b | c |\n|:-|-:|\n| d \\| e | |"
    drawn = render_prose(f"# Plan\n1. **a**\n\n{table}\n\n---\n```py\nx\n```")
    assert {"h3", "ol", "strong", "table", "hr"} <= {tag for tag, _ in tags_of(drawn)}


def test_the_raw_text_is_what_was_stored():
    trace = samples.agent()
    renderer = Renderer(Layout(trace), "/t/")
    raw = text_of(renderer.part("raw:0"))
    [made] = trace.steps[0].calls
    assert all(text in raw for text in ("**first**", made.arguments, made.result.content))
    assert "Never refund twice." in renderer.part("raw:system")
    assert [renderer.part(f"raw:{name}") for name in ("truth", "details", "3", "")] == [None] * 4
    assert_inert(Renderer(Layout(trace_of(Step(message=MARKUP))), "/t/").part("raw:0"))


@pytest.mark.parametrize(
    ("content", "query"),
    [
        ('{"total":12,"tags":["a","b"]}', "Total: 12"),
        ('{"total":12,"tags":["a","b"]}', "tags: [ a, b ]"),
        ("\x1b[31m2 failed\x1b[0m, 9 passed", "failed, 9"),
    ],
)
def test_search_finds_a_block_by_the_text_that_it_shows(content, query):
    layout = Layout(trace_of(Step(message="A **bold** move", calls=[call("f", content)])))
    assert layout.search(query) == ["0.1"]
    assert layout.search("bold move") == ["0.0"]
    assert layout.search("absent") == []


def test_user_turns_failed_calls_and_repeated_calls_are_marked():
    said = [Message(role="user", content="Go on.")]
    failing = Call(name="get", arguments='{"id": 1}', result=Result(is_error=True))
    page = render_trace(
        trace_of(
            Step(context=said, calls=[call("get", id=1)]),
            Step(calls=[call("get", id=2)]),
            Step(context=said, calls=[failing]),
        )
    )
    marks = [found.get("data-marks") for tag, found in tags_of(page) if tag == "article"]
    assert marks == [None, None, "user failed repeat"]
    assert "Same call as step 1" in page


def test_a_numbered_list_keeps_the_agents_numbers():
    assert '<li value="5">' in render_prose("1. one\n5. five")


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("so $a_1 * b_1$ and \\(c\\)", ["$a_1 * b_1$", "\\(c\\)"]),
        ("\\[\na\n- b\n\\]", ["\\[\na\n- b\n\\]"]),
        ("from $5 to $10, or $20-$30", []),
        ("run `echo $A$` now", []),
    ],
)
def test_maths_is_told_from_prices_and_code(text, formulas):
    assert re.findall(r'class="maths[^>]*>([^<]*)', render_prose(text)) == formulas


@pytest.mark.parametrize("text", ["~~~\necho $A$\n~~~", "run `x\necho $A$` now"])
def test_what_only_looks_like_maths_inside_code_is_kept(text):
    drawn = render_prose(text)
    assert "echo $A$" in text_of(drawn)
    assert "maths" not in drawn


def test_a_displayed_formula_takes_only_its_own_line_break():
    drawn = render_prose("$$a$$\nso $$b$$ holds.\nNext")
    assert "</span>so " in drawn
    assert "</span>holds.<br>Next" in drawn


def test_guidelines_keep_links_but_no_html_or_images():
    tags = tags_of(render_markdown(f"[Rules](https://example.org/rules) {MARKUP}"))
    assert ("a", {"href": "https://example.org/rules"}) in tags
    assert {tag for tag, _ in tags} == {"p", "a"}
    assert not any("javascript" in attributes.get("href", "") for _, attributes in tags)


@pytest.mark.parametrize("red", ["31", "91", "38;5;196", "38;2;250;20;20"])
def test_terminal_colours_become_classes(red):
    drawn = render_terminal(f"\x1b[{red}mno\x1b[0m\x1b[K ok")
    assert drawn == '<span class="fg-red">no</span> ok'


LINES = st.lists(st.sampled_from(["a", "b", " c", "-- d", "'''"]), min_size=1, max_size=8)


@examples(60)
@given(LINES, LINES)
def test_a_diff_holds_both_texts(old, new):
    lines = diff_of("\n".join(old), "\n".join(new)).split("\n")
    assert [line[1:] for line in lines if line[0] != "+"] == old
    assert [line[1:] for line in lines if line[0] != "-"] == new


@pytest.mark.parametrize("source", ["", "\nif x < 1:\n\treturn '&'\n\n"])
def test_highlighting_changes_no_character(source):
    assert text_of(highlight(source, "python")) == source


@pytest.mark.parametrize("text", ["x" * 30_000, "word " * 9000, "line\n" * 9000], ids=len)
def test_chunks_are_bounded_and_lose_nothing(text):
    assert "".join(chunks(text)) == text
    assert max(map(len, chunks(text))) <= 8000


def test_files_are_listed_with_the_steps_that_read_or_change_them():
    trace = samples.coding()
    patch = "*** Begin Patch\n*** Add File: notes.md\n+hello\n*** End Patch"
    edits = [{"old_string": "a", "new_string": "b"}]
    trace.steps.append(Step(calls=[Call(name="apply_patch", arguments=patch)]))
    trace.steps.append(Step(calls=[call("MultiEdit", file_path="shapes/util.py", edits=edits)]))
    assert Layout(trace).files == {
        "shapes/util.py": {1: False, 4: True},
        "shapes/circle.py": {2: True},
        "notes.md": {3: True},
    }


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("nl -ba a/b.py | sed -n '1,9p'", {"a/b.py": False}),
        ("cd x && sed -i 's/a.b/c.d/' c.py", {"c.py": True}),
        ("cat <<'EOF' > new.py\ncat other.py\nEOF", {"new.py": True}),
        ("str_replace_editor view /r/a.md", {"/r/a.md": False}),
        ("python run.py 2>/dev/null", {}),
        ("cat 'unclosed.py", {}),
    ],
)
def test_shell_commands_name_the_files_that_they_touch(command, files):
    assert read_call(call("bash", command=command)).files == files


@pytest.mark.parametrize(
    ("output", "drawn_as"),
    [
        ("NAME     STATUS\nweb      up", '<div class="code"'),
        ("[File: a.py]\n1:import os\n2:import re", '<span class="fg-magenta">import</span>'),
        (json.dumps({"text": "if a:\n    b()\n    c()"}), 'class="value aligned"'),
        ("Two plain sentences.  On\ntwo lines.", '<div class="lines"'),
    ],
)
def test_only_output_that_lines_up_gets_a_fixed_width_font(output, drawn_as):
    assert drawn_as in render_trace(trace_of(Step(calls=[call("look", output)])))


@pytest.mark.parametrize("end", ["\nEOF\nls", ""])
def test_a_here_document_is_highlighted_as_its_file(end):
    command = f"cat <<'EOF' > a.py\nimport os{end}"
    assert '<span class="fg-magenta">import</span>' in render_command(command)
    assert text_of(render_command(command)) == command


def test_an_edit_of_the_open_file_is_a_diff():
    [block] = read_call(call("edit", replacement_text="x = 1")).blocks
    assert (block.kind, block.text) == ("diff", "+x = 1")


def test_a_bare_boxed_answer_is_maths():
    assert r'dir="ltr">\boxed{\frac{1}{2}}</span>.' in render_prose(r"So \boxed{\frac{1}{2}}.")


def test_a_web_step_without_its_screenshot_says_so():
    step = Step(message="Go.", web=WebAction(url="https://shop.invalid/"))
    assert "without a screenshot. " in text_of(render_trace(trace_of(step)))


def test_a_folded_command_still_shows_how_it_ended():
    output = "collecting\n" * 2000 + "2 failed, 9 passed"
    page = render_trace(trace_of(Step(calls=[call("bash", output, command="x")])), base_url="/t/")
    assert "2 failed, 9 passed" in page
    assert page.count("collecting") < 20


def test_the_name_of_a_path_argument_and_empty_arguments_stay_visible():
    step = Step(calls=[call("read", file="a.py"), call("python", path="", code="")])
    shown = text_of(render_trace(trace_of(step)))
    assert "file: a.py" in shown
    assert 'path""code""' in shown


def test_a_written_json_file_is_shown_as_its_text():
    step = Step(calls=[call("Write", file_path="a.json", content='{"k":  1}')])
    assert '+{"k":  1}' in text_of(render_trace(trace_of(step)))


def test_ground_truth_and_metadata_appear_only_when_allowed():
    trace = samples.agent()
    assert "No refund is due" not in render_trace(trace)
    assert "secret-verdict" not in render_trace(trace, ground_truth=True)
    assert "No refund is due" in render_trace(trace, ground_truth=True)
    assert "secret-verdict" in render_trace(trace, metadata=True)
    renderer = Renderer(Layout(trace), "/t/")
    assert [renderer.part(key) for key in ("truth", "truth.0", "details", "details.1")] == [
        None
    ] * 4


def test_a_megabyte_result_is_left_out_of_the_page_and_can_be_loaded_whole():
    output = "".join(f"row {number}\n" for number in range(100_000))
    trace = trace_of(Step(calls=[call("dump", output)]))
    page = render_trace(trace, base_url="/t/")
    assert len(page) < 4000
    (key,) = re.findall(r'class="fold medium" data-part="([^"]+)"', page)
    assert text_of(Renderer(Layout(trace), "/t/").part(key)) == output.strip()


def test_a_preview_holds_everything():
    page = render_trace(samples.agent())
    assert "the buried needle" in page
    assert not re.search(r'data-part="[^"]', page)


def test_every_step_of_a_long_trace_has_its_card_but_late_bodies_wait():
    page = render_trace(samples.long(), base_url="/t/")
    assert re.findall(r'data-step="(\d+)"', page) == [str(n) for n in range(500)]
    assert "marker-0-end" in page
    assert "marker-499-end" not in page
