"""The one filter behind the trace table, bulk actions, judge runs, reports and exports."""

from difflib import get_close_matches
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from annotations.models import Trace
from annotations.models.traces import SavedFilter
from annotations.search.index import index_if_few
from annotations.search.keys import KEYS, keys_for
from annotations.search.line import Term, parse, problem
from annotations.search.values import any_of, choices
from annotations.search.viewer import Viewer
from annotations.search.word_filter import with_words
from annotations.traces.filters import filter_traces
from tenants.errors import Invalid
from tenants.models import Membership, Project
from tenants.roles import MANAGE

Traces = QuerySet[Trace]
VIEW = "view"
LAYOUT = ("order", "columns", "group")  # what a saved view holds beside its filters
MAX_VIEWS = 10  # in one line, with those that they name in turn


def narrow(
    member: Membership, project: Project, traces: Traces, line: str, *, paged: bool = False
) -> Traces:
    """Those of the project's `traces` that match the line, or `Invalid` under "search".

    Call it inside the tenant. Words find only what is indexed: `index.reindex` indexes given traces
    at once, and `background.catch_up` all. Pass `paged` if only the first few matches will be read.
    """
    return _narrow(Viewer(member, project), traces, line, paged, [])


def check_line(member: Membership, project: Project, line: str) -> None:
    """Raise `Invalid` now for a line that will be used later."""
    narrow(member, project, Trace.objects.none(), line)


def matching(
    viewer: Viewer, traces: Traces, filters: dict[str, Any], *, paged: bool = False
) -> Traces:
    """`filters` are the parameters of the trace list: `search`, and those of `filter_traces`."""
    return _matching(viewer, traces, filters, paged, [])


def without_layout(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name not in LAYOUT}


def names_people(line: str) -> bool:
    """Clients must not read such a line, nor learn which traces it chose."""
    return any(term.key not in ("", "meta") and "@" in term.written for term in terms_in(line))


def terms_in(line: str) -> list[Term]:
    return parse(line, {*KEYS, VIEW})


def saved_views(viewer: Viewer) -> dict[str, SavedFilter]:
    views = SavedFilter.objects.filter(project=viewer.project).order_by("name")
    return {view.name: view for view in views} if viewer.may(MANAGE) else {}


def _matching(
    viewer: Viewer, traces: Traces, filters: dict[str, Any], paged: bool, opened: list[str]
) -> Traces:
    others = {name: value for name, value in filters.items() if name != "search"}
    line = filters.get("search") or ""
    if not isinstance(line, str):
        raise Invalid({"search": _("Give this parameter only once.")})
    traces = filter_traces(viewer.member, traces, others) if others else traces
    return _narrow(viewer, traces, line, paged, opened)


def _narrow(viewer: Viewer, traces: Traces, line: str, paged: bool, opened: list[str]) -> Traces:
    terms = terms_in(line)
    for term in terms:
        if term.key:
            is_view = term.key == VIEW and viewer.may(MANAGE)
            wanted = _in_views(viewer, term, opened) if is_view else _condition(viewer, term)
            traces = traces.filter(~wanted if term.negated else wanted)
    if words := [term for term in terms if not term.key]:
        if not traces.query.is_empty():
            index_if_few(viewer.project)
        traces = with_words(viewer, traces, words, paged)
    return traces


def _condition(viewer: Viewer, term: Term) -> Q:
    key = KEYS.get(term.key)
    if key is None and term.key != VIEW:
        text = _("There is no filter “%s”.") % term.key
        if close := get_close_matches(term.key, keys_for(viewer), 1):
            text += " " + _("Did you mean “%s”?") % close[0]
        raise problem(f"{text} {_('To search for this text, put it in quotation marks.')}")
    if key is None or not viewer.may(key.roles, key.ground_truth):
        raise problem(_("Your role cannot use the filter “%s”.") % term.key)
    if term.sign and not key.compares:
        raise problem(_("%(key)s cannot be compared with %(sign)s.") % vars(term))
    if term.of and key.of is None:
        raise problem(_("%(key)s takes no name after a dot. Write %(key)s:value.") % vars(term))
    return key.condition(viewer, term)


def _in_views(viewer: Viewer, term: Term, opened: list[str]) -> Q:
    views, found = saved_views(viewer), []
    for name in choices(term, views):
        opened.append(name)
        if len(opened) > MAX_VIEWS:
            raise problem(_("The saved view “%s” names itself, or too many others.") % opened[0])
        everything = Trace.objects.filter(project=viewer.project)
        chosen = _matching(viewer, everything, without_layout(views[name].filters), False, opened)
        found.append(Q(pk__in=chosen.values("pk")))
    return any_of(found)
