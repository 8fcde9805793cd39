"""Reading whom to invite from a pasted list or a spreadsheet's CSV."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils.translation import gettext as _

from tenants.errors import Invalid
from tenants.roles import Role

MAX_BYTES, MAX_PEOPLE = 1_000_000, 1000
_COLUMNS = {
    "email": ("email", "emailaddress", "emails", "mail"),
    "name": ("name", "fullname"),
    "role": ("role",),
    "team": ("team",),
}
# What stands between brackets, or else the word with an @ in it.
_ADDRESS = re.compile(r"<([^<>@]*@[^<>]*)>|(?<![^\s,;\"])([^\s,;<>\"@]*@[^\s,;<>\"]*)")


@dataclass
class Invitee:
    email: str
    name: str = ""
    role: str = ""
    team: str = ""


def text_of(file: IO[bytes]) -> str:
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise Invalid({"file": _("The file may have up to 1 MB.")})
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Invalid({"file": _("The file is not UTF-8. Save it as “CSV UTF-8”.")}) from None


def read_invitees(text: str, field: str = "people") -> list[Invitee]:
    """Everyone or nobody: a wrong line is named, and nothing is sent until it is mended."""
    if "\0" in text:
        raise Invalid({field: _("The file is not UTF-8. Save it as “CSV UTF-8”.")})
    lines = io.StringIO(text, newline=None).readlines()
    found: dict[str, Invitee] = {}
    try:
        table = _table(lines)
        for number, person in _list(lines) if table is None else table:
            if problem := _tidy(person):
                raise Invalid({field: _("Line %(n)s: %(text)s") % {"n": number, "text": problem}})
            found.setdefault(person.email, person)
    except csv.Error as error:
        raise Invalid({field: _("This is not CSV: %s.") % error}) from None
    if not 0 < len(found) <= MAX_PEOPLE:
        raise Invalid({field: _("Give from 1 to %(n)s e-mail addresses.") % {"n": MAX_PEOPLE}})
    return list(found.values())


def _tidy(person: Invitee) -> str:
    """Returns what is wrong, if anything."""
    person.email = person.email.lower().removeprefix("mailto:")
    person.name, person.role = " ".join(person.name.split())[:200], person.role.lower()
    if not person.email:
        return _("There is no e-mail address.")
    try:
        validate_email(person.email if len(person.email) < 255 else "")
    except ValidationError:
        return _("“%s” is not an e-mail address.") % person.email[:100]
    if person.role not in ("", *Role.values):
        return _("The role must be one of %s.") % ", ".join(Role.values)
    return ""


def _table(lines: list[str]) -> list[tuple[int, Invitee]] | None:
    """The rows below a header with an e-mail column, which may stand below a title."""
    for start, line in enumerate(lines):
        if "@" in line:
            return None
        for delimiter in ",;\t|":
            cells = [re.sub(r"[\W_]", "", cell).lower() for cell in line.split(delimiter)]
            places = {
                k: i for k, names in _COLUMNS.items() for i, c in enumerate(cells) if c in names
            }
            if "email" in places:
                rows = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
                return [
                    (start + 1 + rows.line_num, _person(row, places))
                    for row in rows
                    if "".join(row).strip()
                ]
    return None


def _person(row: list[str], places: dict[str, int]) -> Invitee:
    return Invitee(**{key: row[i].strip() if i < len(row) else "" for key, i in places.items()})


def _list(lines: list[str]) -> Iterator[tuple[int, Invitee]]:
    for number, line in enumerate(lines, 1):
        addresses = [bracketed or bare for bracketed, bare in _ADDRESS.findall(line)]
        rest = _ADDRESS.sub("", line).strip(' \t\n,;"')
        if rest and not addresses:
            yield number, Invitee(rest)
        for address in addresses:
            named = len(addresses) == 1 and "<" in line
            yield number, Invitee(address.strip(), rest if named else "")
