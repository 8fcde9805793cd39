"""E-mail addresses, and phone, card and bank numbers. Libraries check what the patterns find."""

import re
from collections.abc import Iterator

import phonenumbers
import re2
from stdnum import iban, luhn

from annotations.redacting.spans import END_OF_KEY, Span, Spans

# Latin letters only, since Chinese and Japanese put no space before an address.
_EMAIL = re2.compile(
    rb"[\p{Latin}\d][\p{Latin}\d._%+-]*(?:@|%40)(?:[\p{Latin}\d-]+\.)+(?:[a-z]{2,24}|[A-Z]{2,24})\b"
)
_NO_ADDRESS = re.compile(
    rb"^git@|\.(?:png|jpe?g|gif|svg|webp|js|ts|css|json|txt|service|patch|tgz)$", re.IGNORECASE
)
_LOGIN = re.compile(rb"://[^\s/@]*$")
_INTERNATIONAL = re2.compile(rb"\+[1-9](?:[ .()-]{0,2}\d){6,16}")
_AMERICAN = re2.compile(rb"(?:\b1[ .-])?(?:\(\d{3}\) ?|\b\d{3}[.-])\d{3}[.-]\d{4}\b")
_CALLED_PHONE = re2.compile(
    rb"(?i)(?:(?:\b|_)(?:(?:tele|cell)?phone|tel|mobile|fax|whatsapp)|(?-i:Phone))"
    rb"(?:[ _-]?(?:number|no))?(?: is| at)?"
    rb"(?:%s|[ \"':=.*]{1,6})(\+?\(?\d(?:[ .()-]{0,2}\d){6,14})\b" % END_OF_KEY
)
_DATE = re.compile(rb"\d{4}-\d\d-\d\d\b|\d\d[.-]\d\d[.-]\d{4}$")
_CARD = re2.compile(rb"\b(?:\d{14,16}|\d{4}(?:[ -]\d{4}){3}|\d{4}[ -]\d{6}[ -]\d{4,5})\b")
# Visa, Mastercard, Discover, UnionPay and JCB; American Express; Diners Club.
_ISSUED = re.compile(
    rb"(?:4\d|5[1-5]|2[2-7]|6[0245]|35)\d{14}|3[47]\d{13}|3[0689]\d{12}",
)
_IBAN = re2.compile(rb"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b")
_GOES_ON_BEFORE, _GOES_ON_AFTER = re.compile(rb"\w[.-]$|\w$"), re.compile(rb"[.-]\d|\w")


def emails(text: bytes) -> Spans:
    for match in _EMAIL.finditer(text):
        start = match.start()
        if not (_NO_ADDRESS.search(match[0]) or _LOGIN.search(text[max(0, start - 60) : start])):
            yield Span(start, match.end(), "email", match[0].lower().replace(b"%40", b"@"))


def phones(text: bytes) -> Spans:
    for pattern in (_INTERNATIONAL, _AMERICAN):
        for match in pattern.finditer(text):
            for written in _shorter_and_shorter(match[0]):
                start, end = match.start(), match.start() + len(written)
                if _stands_alone(text, start, end) and (number := _valid_phone(written)):
                    yield Span(start, end, "phone", number)
                    break
    for match in _CALLED_PHONE.finditer(text):
        if not _DATE.match(match[1]):
            number = _valid_phone(match[1]) or _digits(match[1])
            yield Span(match.start(1), match.end(1), "phone", number, spreads=True)


def _valid_phone(written: bytes) -> bytes:
    try:
        number = phonenumbers.parse(written.decode(), "US")
    except phonenumbers.NumberParseException:
        return b""
    is_valid = phonenumbers.is_valid_number(number)
    return f"+{number.country_code}{number.national_number}".encode() if is_valid else b""


def cards(text: bytes) -> Spans:
    for match in _CARD.finditer(text):
        number = _digits(match[0])
        is_likely = _ISSUED.fullmatch(number) and _stands_alone(text, *match.span())
        if is_likely and luhn.is_valid(number.decode()):
            yield Span(match.start(), match.end(), "card", number)


def ibans(text: bytes) -> Spans:
    for match in _IBAN.finditer(text):
        for written in _shorter_and_shorter(match[0]):
            if iban.is_valid(written.decode(), check_country=False):
                start = match.start()
                yield Span(start, start + len(written), "iban", written.replace(b" ", b""))
                break


def _shorter_and_shorter(written: bytes) -> Iterator[bytes]:
    """What follows a number may look like more of it."""
    while len(written) >= 8:
        yield written
        written = written.rpartition(b" ")[0]


def _stands_alone(text: bytes, start: int, end: int) -> bool:
    """It is no fraction, and no part of a longer id."""
    before, after = text[max(0, start - 2) : start], text[end : end + 2]
    return not (_GOES_ON_BEFORE.search(before.replace(b"\n", b" ")) or _GOES_ON_AFTER.match(after))


def _digits(written: bytes) -> bytes:
    return re.sub(rb"\D", b"", written)
