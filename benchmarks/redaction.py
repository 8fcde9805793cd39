"""What redaction finds of made-up values planted in real traces, and what else it replaces there.

python -m benchmarks.redaction [--each N] [--list]
"""

import argparse
import base64
import json
import random
import resource
import string
import time
from collections import Counter, defaultdict
from pathlib import Path

import msgspec
import phonenumbers
from stdnum import iban, luhn

from annotations.redacting.records import redact_trace
from annotations.redacting.redactor import Redactor
from annotations.redacting.spans import KINDS
from traceformats.limits import Refusal
from traceformats.reading import read_traces
from traceformats.trace import Call, Parsed, Result, Step, Trace

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
ALL = Redactor(b"benchmark", tuple(KINDS))
LETTERS = string.ascii_letters + string.digits
REGIONS = ("US", "GB", "DE", "FR", "IN", "BR", "JP", "AU", "NG", "ES")
Form = phonenumbers.PhoneNumberFormat


def _some(rng: random.Random, count: int, signs: str = LETTERS) -> str:
    return "".join(rng.choices(signs, k=count))


def _token(rng: random.Random) -> str:
    def part(value: object) -> str:
        return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")

    return rng.choice(
        [
            "AKIA" + _some(rng, 16, string.ascii_uppercase + "234567"),
            "ghp_" + _some(rng, 36),
            "github_pat_" + _some(rng, 22) + "_" + _some(rng, 59),
            "glpat-" + _some(rng, 20),
            "sk-ant-api03-" + _some(rng, 93, LETTERS + "-_") + "AA",
            "sk-proj-" + _some(rng, 120, LETTERS + "-_"),
            "AIza" + _some(rng, 35, LETTERS + "-_"),
            "hf_" + _some(rng, 34, string.ascii_letters),
            f"xoxb-{rng.randrange(10**12)}-{rng.randrange(10**13)}-{_some(rng, 24)}",
            "sk_live_" + _some(rng, 99),
            f"SG.{_some(rng, 22)}.{_some(rng, 43)}",
            f"{part({'alg': 'HS256'})}.{part({'sub': _some(rng, 9)})}.{_some(rng, 43)}",
        ]
    )


def _private_key(rng: random.Random) -> str:
    lines = "\n".join(_some(rng, 64, LETTERS + "+/") for _ in range(6))
    name = rng.choice(["RSA ", "OPENSSH ", ""]) + "PRIVATE KEY"
    return f"-----BEGIN {name}-----\n{lines}\n-----END {name}-----"


def _password(rng: random.Random) -> str:
    return _some(rng, rng.randint(8, 16), LETTERS + "!#%*-_@")


def _words(rng: random.Random) -> str:
    return "".join(rng.sample(["maple", "otter", "violet", "canyon", "pepper"], 3))


def _email(rng: random.Random) -> str:
    name = rng.choice(["ana.silva", "j_okafor", "Wei.Chen", "zoë", "ops+alerts"])
    return f"{name}{rng.randrange(999)}@{rng.choice(['example.com', 'mail.example.org'])}"


def _phone(rng: random.Random, form: int) -> str:
    while True:
        number = phonenumbers.example_number(rng.choice(REGIONS))
        number.national_number += rng.randrange(1000) - number.national_number % 1000
        if phonenumbers.is_valid_number(number):
            return phonenumbers.format_number(number, form)


def _card(rng: random.Random) -> str:
    start, length = rng.choice([("4", 16), ("51", 16), ("2221", 16), ("6011", 16), ("37", 15)])
    number = start + _some(rng, length - len(start) - 1, string.digits)
    number += luhn.calc_check_digit(number)
    cuts = (0, 4, 8, 12, 16) if length == 16 else (0, 4, 10, 15)
    return rng.choice(["", " ", "-"]).join(
        number[a:b] for a, b in zip(cuts, cuts[1:], strict=False)
    )


def _iban(rng: random.Random) -> str:
    country, bank, digits = rng.choice([("DE", "", 18), ("GB", "TEST", 14), ("NL", "TEST", 10)])
    account = bank + _some(rng, digits, string.digits)
    number = country + iban.calc_check_digits(f"{country}00{account}") + account
    return rng.choice([number, iban.format(number)])


_BARE = ["Use {} for this.", "found:\n{}\ndone", "value='{}'", "\x1b[32m{}\x1b[0m", "| {} |"]
_KEY = ["API_KEY={}", 'client_secret: "{}"', "Authorization: Bearer {}", "?access_token={}&x=1"]
_PASSWORD = ["DB_PASSWORD={}", "password: '{}'", "My password is {} now", "--password={} -v"]
_PHONE = ["Phone: {}", "my mobile number is {}.", "tel={}"]
# How to make a value, and the words around it.
PLANTS = {
    "Keys and tokens of 12 known formats": (_token, _BARE),
    "Private keys": (_private_key, _BARE),
    "Other keys, beside a name such as `API_KEY`": (lambda rng: _some(rng, 32), _KEY),
    "Other keys, with no name": (lambda rng: _some(rng, 32), _BARE),
    "Random passwords, beside a name": (_password, _PASSWORD),
    "Passwords of plain words, beside a name": (_words, _PASSWORD),
    "E-mail addresses": (_email, _BARE),
    "Phone numbers with a country code": (lambda rng: _phone(rng, rng.choice([0, 1])), _BARE),
    "National phone numbers, beside a name": (lambda rng: _phone(rng, Form.NATIONAL), _PHONE),
    "National phone numbers, with no name": (lambda rng: _phone(rng, Form.NATIONAL), _BARE),
    "Card numbers": (_card, _BARE),
    "IBANs": (_iban, _BARE),
}


def real_traces() -> list[Trace]:
    paths = [*(DATA / "traces").rglob("*.*"), *(DATA / "agentprocessbench").glob("*.jsonl")]
    traces = []
    for path in sorted(paths):
        with path.open("rb") as file:
            try:
                items = list(read_traces(file, path.name))
            except Refusal:  # pictures, and notes on the data
                continue
        traces += [item.trace for item in items if isinstance(item, Parsed)]
    return traces


def planted(rng: random.Random, text: str, around: str) -> Step:
    """In a message, in a call's JSON, or in JSON within JSON."""
    cut = around.find(" ", rng.randrange(len(around) + 1)) + 1
    text = f"{around[:cut]}\n{text}\n{around[cut:]}"
    once = json.dumps({"input": text})
    result = Result(content=json.dumps({"body": once}))
    return rng.choice(
        [
            Step(message=text),
            Step(calls=[Call(name="run", arguments=once)]),
            Step(calls=[Call(name="run", result=result)]),
        ]
    )


def _text_of(step: Step) -> str:
    """Fails if JSON no longer parses."""
    if not step.calls:
        return step.message
    call = step.calls[0]
    once = json.loads(call.result.content)["body"] if call.result else call.arguments
    return json.loads(once)["input"]


def recall(surroundings: list[str], each: int, seed: int = 0) -> dict[str, int]:
    """A value counts as found only if no six characters of it are left in a row."""
    rng, found = random.Random(seed), dict.fromkeys(PLANTS, 0)
    for name, (make, frames) in PLANTS.items():
        for _ in range(each):
            value, around = make(rng), rng.choice(surroundings)
            step = planted(rng, rng.choice(frames).format(value), around)
            left = _text_of(ALL.redact(step))
            pieces = (value[start : start + 6] for start in range(len(value) - 5))
            found[name] += not any(piece in left and piece not in around for piece in pieces)
    return found


def replaced_in(traces: list[Trace]) -> dict[str, set[str]]:
    values = defaultdict(set)

    class Noting(Redactor):
        def placeholder(self, kind: str, value: bytes) -> str:
            values[kind].add(value.decode())
            return super().placeholder(kind, value)

    for trace in traces:
        redact_trace(Noting(ALL.key, ALL.kinds), trace)
    return values


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--each", type=int, default=200, help="values of each sort")
    parser.add_argument("--list", action="store_true", help="print what is replaced")
    arguments, traces = parser.parse_args(), real_traces()
    texts = [result.content[:2000] for t in traces for step in t.steps for result in step.results]
    for name, count in recall(texts, arguments.each).items():
        print(f"| {name} | {count} of {arguments.each} |")
    megabytes = sum(len(msgspec.json.encode(trace)) for trace in traces) / 1e6
    started, changed = time.process_time(), Counter()
    for trace in traces:
        redact_trace(ALL, trace, found := Counter())
        changed.update(found.keys())
    speed = megabytes / (time.process_time() - started)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{len(traces)} traces, {megabytes:.1f} MB, {speed:.1f} MB/s, peak {peak:.0f} MB")
    values = replaced_in(traces)
    for kind in KINDS:
        print(f"{kind}: {len(values[kind])} different values in {changed[kind]} traces")
        if arguments.list:
            print(*(f"  {value[:100]}" for value in sorted(values[kind])), sep="\n")


if __name__ == "__main__":
    main()
