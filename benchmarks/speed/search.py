"""Search: first pages in large projects, what the index costs, and a rare word beside Phoenix."""

import random
import shutil
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from statistics import median

from benchmarks.speed.meter import Load, drive, measure
from benchmarks.speed.ours import LONGEST_JOB, Ours
from benchmarks.speed.phoenix import Phoenix
from benchmarks.speed.spans import without_history, write_requests
from benchmarks.speed.tool import Rows, Setup, verdict
from benchmarks.speed.work import Record, chat_records, small_records
from tests.processes import CHECKOUT, Server
from traceformats.reading import read_record
from traceformats.steptext import content_text, observation_text

REAL, SHORT, BESIDE = 100_000, 1_000_000, 10_000
QUICK, REPEATS, SUBMIT_SECONDS, SUBMIT_PAUSE = 1000, 30, 30, 0.1
RARE, RARE_TRACES, PAGE = "quokka", 6, 50
WITHOUT_SEARCH = "2821219"  # the first release


class Released(Ours):
    def start(self, labelers: int) -> None:
        code = self.folder / "code"
        code.mkdir()
        archive = subprocess.check_output(["git", "-C", CHECKOUT, "archive", WITHOUT_SEARCH])
        subprocess.run(["tar", "-x", "-C", code], input=archive, check=True)
        self.server = Server(self.folder, PYTHONPATH=str(code)).start()
        self.callback(self.server.stop)
        self.pids.append(self.server.popen.pid)
        [token] = self.server.add_users("lead@example.com", org=self.org, role="lead")
        self.api, self.labelers = self.rest({"token": token}), []


def _marked(records: Iterable[Record], count: int) -> Iterator[Record]:
    """With seeded rewards, and a word in the last step of six traces: repeats have no rare one."""
    draw = random.Random(0)
    rare = set(draw.sample(range(count), RARE_TRACES))
    for index, record in enumerate(records):
        if index in rare and "steps" in record:
            record = record | {"steps": [*record["steps"], RARE]}
        elif index in rare:
            last = {"role": "assistant", "content": f"It was a {RARE}."}
            record = record | {"messages": [*record["messages"], last]}
        yield record | {"reward": round(draw.random(), 3)}


def _is_behind(ours: Ours) -> bool:
    index = ours.api.get(f"projects/{ours.slug}/search-index/").raise_for_status().json()
    return bool(index["indexed"] < index["total"])


def _wait_for_index(ours: Ours) -> None:
    deadline = time.monotonic() + LONGEST_JOB
    while _is_behind(ours):
        assert time.monotonic() < deadline, "The index did not catch up"
        time.sleep(1)


def _settle(ours: Ours) -> None:
    with ours.database() as db:
        db.execute("VACUUM ANALYZE")
        db.execute("CHECKPOINT")


def _ms(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def _over_rest(ours: Ours, query: dict[str, str]) -> None:
    answer = ours.api.get(f"projects/{ours.slug}/traces/", params=query | {"page_size": PAGE})
    found = len(answer.raise_for_status().json()["results"])
    assert found == (RARE_TRACES if query.get("search") == RARE else PAGE), (query, found)


def _first_pages(ours: Ours, title: str, common: str, phrase: str, repeats: int) -> Rows:
    web = ours.browser(ours.lead)
    queries = {
        "Unfiltered": {},
        f"A rare word, `{RARE}`": {"search": RARE},
        f"A common word, `{common}`": {"search": common},
        f'A phrase, `"{phrase}"`': {"search": f'"{phrase}"'},
        "Sorted by reward": {"order": "-reward"},
    }

    def visit(path: str, query: dict[str, str]) -> None:
        web.get(ours.page(path), params=query).raise_for_status()

    ways = (partial(visit, "traces/"), partial(_over_rest, ours), partial(visit, "traces/menus/"))
    times: dict[str, list[list[float]]] = {name: [] for name in queries}
    for _ in range(repeats):  # In turns, so that a change in the machine's speed touches all.
        for name, query in queries.items():
            times[name].append([_ms(partial(way, query)) for way in ways])
    medians = {name: [*map(median, zip(*rounds, strict=True))] for name, rounds in times.items()}
    yield [title, "Page", "Ratio", "REST", "Ratio", "At most 2", "Count and menus, afterwards"]
    for name, (page, rest, menus) in medians.items():
        ratios = page / medians["Unfiltered"][0], rest / medians["Unfiltered"][1]
        cells = [f"{page:.0f} ms", f"{ratios[0]:.2f}", f"{rest:.0f} ms", f"{ratios[1]:.2f}"]
        yield [name, *cells, verdict(max(ratios) <= 2) if queries[name] else "", f"{menus:.0f} ms"]


def _submits(ours: Ours, submit: Callable[[], object], rounds: int) -> tuple[Load, Load]:
    """While the index builds, and while it is held up: a second of each, in turns."""
    building, held_up = Load(), Load()
    with ours.database() as db:
        for _ in range(rounds):
            busy = drive([submit], 1, SUBMIT_PAUSE)
            with db.transaction():
                db.execute("LOCK TABLE annotations_wordorder IN SHARE MODE")
                time.sleep(0.5)  # The indexer runs on until its next write.
                idle = drive([submit], 1, SUBMIT_PAUSE)
            assert not busy.errors + idle.errors, busy.errors + idle.errors
            if not _is_behind(ours):
                break
            building.latencies += busy.latencies
            held_up.latencies += idle.latencies
    return building, held_up


def _text_bytes(count: int) -> tuple[int, int]:
    """Without JSON: of the tasks and the steps, and of the prompts and users' messages."""
    traces = [read_record(record).trace for record in chat_records(QUICK)]
    steps = [step for trace in traces for step in trace.steps]
    own = [*(t.task for t in traces), *(content_text(s) + observation_text(s) for s in steps)]
    around = [m.content for t in traces for s in t.steps for m in s.context if m.content != t.task]
    first, second = (len("".join(texts).encode()) * count // QUICK for texts in (own, around))
    return first, second


def _index_bytes(ours: Ours) -> int:
    size = "pg_total_relation_size"
    with ours.database() as db:
        [(total,)] = db.execute(
            f"SELECT {size}('annotations_wordset') + {size}('annotations_wordorder')".encode()
        )
    return int(total)


def _submit_row(name: str, load: Load, idle: Load) -> list[str]:
    if len(load.latencies) < 2:
        return [name, "The index was built too soon to tell", "", ""]
    ratio = load.median / idle.median
    times = f"{load.median * 1000:.0f} ms against {idle.median * 1000:.0f} ms"
    highs = f"95th percentiles {load.high * 1000:.0f} and {idle.high * 1000:.0f} ms"
    return [name, f"{times}; {highs}", "1.1 times the median", verdict(ratio <= 1.1)]


def search(setup: Setup) -> Rows:
    count, seconds, repeats = (QUICK, 2, 3) if setup.quick else (REAL, SUBMIT_SECONDS, REPEATS)
    with Ours(setup.folder / "ours", setup.environments) as ours:
        ours.start(1)
        ours.fill("warm", small_records(PAGE))
        drive([ours.labeler(0)], 2)
        ours.fill("real", _marked(chat_records(count), count))
        with measure(ours.pids) as building:
            busy, idle = _submits(ours, ours.labeler(0), seconds)
            _wait_for_index(ours)
        _settle(ours)
        yield from _first_pages(ours, f"{count:,} real traces", "american", "new york", repeats)
        index, (steps, prompts) = _index_bytes(ours), _text_bytes(count)
    yield []
    yield ["Their index", "Measured", "Target", ""]
    yield ["Built after the import in", str(building), "", ""]
    for name, text in (("all messages", steps + prompts), ("the text without prompts", steps)):
        sizes = f"{index / 1e6:,.0f} MB for {text / 1e6:,.0f} MB of text: {index / text:.0%}"
        yield [f"Size, to {name}", sizes, "50%", verdict(index <= text / 2)]
    yield _submit_row("A submit while it builds, and while it is held up", busy, idle)


def search_million(setup: Setup) -> Rows:
    count, repeats = (QUICK, 3) if setup.quick else (SHORT, REPEATS)
    with Ours(setup.folder / "ours", setup.environments) as ours:
        ours.start(1)
        ours.fill("short", _marked(small_records(count), count))
        _wait_for_index(ours)
        _settle(ours)
        yield from _first_pages(ours, f"{count:,} short traces", "sum", "add up", repeats)


def search_import(setup: Setup) -> Rows:
    count = QUICK if setup.quick else BESIDE
    yield [f"Import {count:,}", "Without search", "With search", "Ratio", "At most 1.1"]
    seconds: dict[type[Ours], list[float]] = {Released: [], Ours: []}
    for _ in range(setup.runs):
        for kind in seconds:
            with kind(setup.folder / "tool", setup.environments) as tool:
                tool.start(0)
                seconds[kind].append(tool.import_traces(count).seconds)
            shutil.rmtree(tool.folder)
    before, now = map(median, seconds.values())
    ratio = now / before
    yield ["Median", f"{before:.1f} s", f"{now:.1f} s", f"{ratio:.2f}", verdict(ratio <= 1.1)]


def search_phoenix(setup: Setup) -> Rows:
    count, repeats = (QUICK // 4, 3) if setup.quick else (BESIDE, REPEATS)
    yield [f"{count:,} real traces", "PRM Platform", "Phoenix", "Times as fast", "At least 10"]
    with (
        Ours(setup.folder / "ours", setup.environments) as ours,
        Phoenix(setup.folder / "phoenix", setup.environments) as phoenix,
    ):
        ours.start(0)
        ours.fill("real", _marked(chat_records(count), count))
        _wait_for_index(ours)
        requests, records = setup.folder / "requests", _marked(chat_records(count), count)
        phoenix.load(ours, requests, write_requests(requests, map(without_history, records)))
        _settle(ours)
        rounds = []
        for _ in range(repeats):
            theirs, found = phoenix.find(RARE, PAGE)
            assert found == RARE_TRACES, found
            rounds.append((_ms(partial(_over_rest, ours, {"search": RARE})), theirs))
    mine, theirs = map(median, zip(*rounds, strict=True))
    ratio = theirs / mine
    yield [
        "A rare word",
        f"{mine:.0f} ms",
        f"{theirs:.0f} ms",
        f"{ratio:.1f}",
        verdict(ratio >= 10),
    ]


SEARCH_PARTS = (search, search_million, search_import, search_phoenix)
