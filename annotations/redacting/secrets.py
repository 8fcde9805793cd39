"""Keys, tokens and passwords.

Only the patterns of detect-secrets are used, never its checks over the network. RE2 runs them.
"""

import re

import re2
from detect_secrets.filters import heuristic
from detect_secrets.plugins import (
    aws,
    basic_auth,
    discord,
    github_token,
    gitlab_token,
    jwt,
    mailchimp,
    openai,
    pypi_token,
    sendgrid,
    slack,
    square_oauth,
    stripe,
    telegram_token,
    twilio,
)

from annotations.redacting.spans import END_OF_KEY, END_OF_TEXT, Span, Spans

_FROM_LIBRARY = [
    aws.AWSKeyDetector.denylist[0],
    *discord.DiscordBotTokenDetector.denylist,
    *github_token.GitHubTokenDetector.denylist,
    *gitlab_token.GitLabTokenDetector.denylist,
    *mailchimp.MailchimpDetector.denylist,
    *openai.OpenAIDetector.denylist,
    *pypi_token.PypiTokenDetector.denylist,
    *sendgrid.SendGridDetector.denylist,
    *slack.SlackDetector.denylist,
    *square_oauth.SquareOAuthDetector.denylist,
    *stripe.StripeDetector.denylist,
    *telegram_token.TelegramBotTokenDetector.denylist,
    *twilio.TwilioKeyDetector.denylist,
]
# What agents carry, and the library does not know.
_NEWER = [
    r"sk-(?:ant|proj|svcacct|admin|or|lf)-[\w-]{30,}",
    r"sk-[A-Za-z0-9]{32,}",
    r"AIza[\w-]{35}",
    r"ya29\.[\w-]{30,}",
    r"github_pat_\w{60,}",
    r"(?:hf|npm|gsk|r8|whsec)_[A-Za-z0-9]{30,}",
    r"(?:xai|pplx|tvly|nvapi)-[\w-]{32,}",
    r"lsv2_(?:pt|sk)_\w{32,}",
    r"[rs]k_test_[A-Za-z0-9]{24,}",
    r"prm_[\w-]{40,}",
]


def _for_re2(pattern: re.Pattern[str]) -> str:
    """It has no lookahead, and counts no further than 1,000."""
    return pattern.pattern.replace(r"(?!\w)", "").replace(",1024}", ",}")


_FORMATS = "|".join([*map(_for_re2, _FROM_LIBRARY), *_NEWER])
_TOKEN = re2.compile(rf"(?:\b|_|bot|%[0-9A-F]{{2}})((?:{_FORMATS})[\w-]*)".encode())
_JWT = re2.compile(rb"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*")
_IN_ADDRESS = re2.compile(next(iter(basic_auth.BasicAuthDetector.denylist)).pattern.encode())
_HEADER = re2.compile(rb"\b(?:[Bb]earer|Basic) ([\w.~+/-]{16,}=*)")
_KEY_START = re2.compile(rb"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----")
_KEY_END = re.compile(rb"-----END [A-Z0-9 ]{0,40}(?:-----)?")
_KEY_LINES = re.compile(rb"(?:\s++[A-Za-z0-9+/=]{16,}+)*+")
_LONGEST_KEY = 16_000
_NAMED = re2.compile(
    rb"(?i)(?:(?P<password>pass(?:word|wd|phrase)|[_-]pass|pwd)|secret|token|credentials?"
    rb"|(?:api|access|account|auth|client|private|secret|signing|encryption)[_ -]?key)"
    rb"(?:(?: *['\"])?\]? {0,8}(?::=|=>|[:=]) {0,8}| is |(?P<key>%s))"
    rb"(?P<quote> ?['\"`])?(?P<value>[^\s'\"`\\]{6,})" % END_OF_KEY
)
_END_OF_BARE_VALUE = re.compile(rb"[,;&<>)\]}]|\.$")
_CODE = re.compile(rb"[(\[{]|^[/~*%.<]|://|^[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+$|^[A-Za-z_.:-]+$")
_EXAMPLE = re.compile(rb"(?i)your|x{4}|\*{3}|\.{3}|redacted|placeholder")
_NO_SECRET = re.compile(rb"(?i)(?:page|next|continuation|sync|eos|bos|pad|unk)[_-]?$")
_SHORTEST_KEY = 12


def find(text: bytes) -> Spans:
    for match in _TOKEN.finditer(text):
        if not match[1].replace(b"_", b"").replace(b"-", b"").isalpha() or _is_mixed(match[1]):
            yield Span(match.start(1), match.end(1), "secret", match[1])
    for match in _JWT.finditer(text):
        if jwt.JwtTokenDetector.is_formally_valid(match[0].decode().rpartition(".")[0]):
            yield Span(match.start(), match.end(), "secret", match[0])
    for match in _IN_ADDRESS.finditer(text):
        if not _is_example(match[1]):
            yield Span(
                match.start(1), match.end(1), "secret", match[1], spreads=not match[1].isalpha()
            )
    for match in _HEADER.finditer(text):
        value = match[1].rstrip(b".")
        if _has_digit(value) and not _is_example(value):
            yield Span(match.start(1), match.start(1) + len(value), "secret", value, spreads=True)
    yield from _private_keys(text)
    yield from _named(text)


def _has_digit(value: bytes) -> bool:
    return bool(re.search(rb"\d", value))


def _is_mixed(value: bytes) -> bool:
    """Unlike a long name in code, which has lower case only."""
    return not value.islower()


def _is_example(value: bytes) -> bool:
    text = value.decode(errors="replace")
    is_variable = re.fullmatch(r"\$[A-Za-z_]+\d?", text)
    return bool(heuristic.is_templated_secret(text) or is_variable or _EXAMPLE.search(value))


def _private_keys(text: bytes) -> Spans:
    """To the closing line or, where the output was cut, to the last line of the key."""
    for match in _KEY_START.finditer(text):
        rest = text[match.end() : match.end() + _LONGEST_KEY].partition(END_OF_TEXT)[0]
        last = _KEY_END.search(rest) or _KEY_LINES.match(rest)
        if last and (lines := re.findall(rb"[A-Za-z0-9+/]{40,}", rest[: last.end()])):
            yield Span(match.start(), match.end() + last.end(), "secret", b"".join(lines))


def _named(text: bytes) -> Spans:
    """A value that is called a password, a key or a token, and looks like one."""
    for match in _NAMED.finditer(text):
        password, key, quote, value = match.groups()
        if not (quote or key):
            value = _END_OF_BARE_VALUE.split(value, 1)[0]
        before = text[max(0, match.start() - 13) : match.start()]
        if len(value) < 6 or _CODE.search(value) or _is_example(value) or _NO_SECRET.search(before):
            continue
        if password or (len(value) >= _SHORTEST_KEY and _has_digit(value)):
            start = match.start(4)
            yield Span(start, start + len(value), "secret", value, spreads=True)
