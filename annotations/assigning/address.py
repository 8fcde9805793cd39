"""The trace table's state, all of which is in its address."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.http import HttpRequest

from annotations.search.line import Term
from annotations.search.narrowing import terms_in, without_layout


@dataclass
class Address:
    settings: dict[str, str]  # filters and layout, as a saved view holds them

    @classmethod
    def of(cls, request: HttpRequest) -> "Address":
        given = request.GET.dict() | {
            "columns": ",".join(filter(None, request.GET.getlist("columns")))
        }
        given["search"] = given.get("search", "").strip()
        return cls({k: v for k, v in given.items() if v and k not in ("after", "job", "back")})

    @property
    def filters(self) -> dict[str, str]:
        return without_layout(self.settings)

    @property
    def line(self) -> str:
        return self.settings.get("search", "")

    def query(self, **changes: str) -> str:
        return urlencode({name: v for name, v in (self.settings | changes).items() if v})

    def terms(self, key: str) -> list[Term]:
        """The line's plain filters on `key`, which is written as in a line."""
        return [t for t in terms_in(self.line) if t.written.lower().startswith(f"{key.lower()}:")]

    def toggled(self, key: str, value: str) -> tuple[str, bool]:
        """The query with this value of a filter switched on or off, and whether it is on now."""
        own, [wanted] = self.terms(key), terms_in(f"{key}:{value}")
        is_on = any(term.values == wanted.values and not term.sign for term in own)
        kept = [term.written for term in terms_in(self.line) if term not in own]
        return self.query(search=" ".join(kept if is_on else [*kept, wanted.written])), is_on
