"""The one filter behind the trace table, bulk actions, judge runs, reports and exports."""

from difflib import get_close_matches
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from annotations.models import Trace
from annotations.models.traces import SavedFilter
from annotations.search.index import index_if_few
from annotations.search.keys import KEYS, keys_for
from annotations.search.label_filters import FINAL
from annotations.search.line import Term, parse, problem
from annotations.search.values import any_of, choices
from annotations.search.viewer import Viewer
from annotations.search.word_filter import Reads, with_words
from annotations.traces.filters import FOR_LEADS, filter_traces
from tenants.errors import Invalid
from tenants.models import Membership, Project
from tenants.roles import MANAGE, REVIEW, Role

Traces = QuerySet[Trace]
VIEW = "view"
LAYOUT = ("order", "columns", "group")  # what a saved view holds beside its filters
MAX_VIEWS = 10  # in one line, with those that they name in turn


def narrow(
    member: Membership, project: Project, traces: Traces, line: str, *, paged: bool = False
) -> Traces:
    """Those of the project's `traces` that match the line, or `Invalid` under "search".

    Call it inside the tenant. Words find only what is indexed: `index.reindex` indexes given traces
    at once, and `background.catch_up` all. Pass `paged` if matches are read a few at a time.
    """
    return _narrow(Viewer(member, project), traces, line, Reads.PAGE if paged else Reads.ALL, [])


def matches(member: Membership, project: Project, line: str) -> Q:
    """The line as a condition on a trace, for a query that also reads those that do not match."""
    return _whether(Viewer(member, project), {"search": line}, [])


def check_line(member: Membership, project: Project, line: str) -> None:
    """Raise `Invalid` now for a line that will be used later."""
    narrow(member, project, Trace.objects.none(), line)


def matching(
    viewer: Viewer, traces: Traces, filters: dict[str, Any], *, paged: bool = False
) -> Traces:
    """`filters` are the parameters of the trace list: `search`, and those of `filter_traces`."""
    return _matching(viewer, traces, filters, Reads.PAGE if paged else Reads.ALL, [])


def without_layout(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name not in LAYOUT}


def for_leads_only(member: Membership, project: Project, line: str) -> bool:
    """Whether clients must neither read this checked line, nor learn which traces it chose."""
    viewer = Viewer(member, project)
    return viewer.may(REVIEW) and not all(_open_to_clients(viewer, t) for t in terms_in(line))


def _open_to_clients(viewer: Viewer, term: Term) -> bool:
    """Words are not: for staff they also find notes and reasons."""
    if term.key == VIEW:
        views = saved_views(viewer)
        settings = [views[name].filters for name in choices(term, views)]
        inner = (t for filters in settings for t in terms_in(filters.get("search", "")))
        if any(filters.keys() & FOR_LEADS for filters in settings):
            return False
        return all(_open_to_clients(viewer, t) for t in inner)
    names_a_source = term.key != "meta" and term.of not in ("", FINAL)
    return bool(term.key) and Role.CLIENT in KEYS[term.key].roles and not names_a_source


def terms_in(line: str) -> list[Term]:
    return parse(line, {*KEYS, VIEW})


def needs_index(line: str) -> bool:
    """Whether it has words, or a saved view that may."""
    return any(term.key in ("", VIEW) for term in terms_in(line))


def saved_views(viewer: Viewer) -> dict[str, SavedFilter]:
    views = SavedFilter.objects.filter(project=viewer.project).order_by("name")
    return {view.name: view for view in views} if viewer.may(MANAGE) else {}


def _matching(
    viewer: Viewer, traces: Traces, filters: dict[str, Any], reads: Reads, opened: list[str]
) -> Traces:
    others = {name: value for name, value in filters.items() if name != "search"}
    line = filters.get("search") or ""
    if not isinstance(line, str):
        raise Invalid({"search": _("Give this parameter only once.")})
    traces = filter_traces(viewer.member, traces, others) if others else traces
    return _narrow(viewer, traces, line, reads, opened)


def _narrow(viewer: Viewer, traces: Traces, line: str, reads: Reads, opened: list[str]) -> Traces:
    terms = terms_in(line)
    for term in terms:
        if term.key == VIEW and viewer.may(MANAGE):
            traces = _in_views(viewer, traces, term, reads, opened)
        elif term.key:
            wanted = _condition(viewer, term)
            traces = traces.filter(~wanted if term.negated else wanted)
    if words := [term for term in terms if not term.key]:
        if not traces.query.is_empty():
            index_if_few(viewer.project)
        traces = with_words(viewer, traces, words, reads)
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


def _in_views(
    viewer: Viewer, traces: Traces, term: Term, reads: Reads, opened: list[str]
) -> Traces:
    views = saved_views(viewer)
    names = choices(term, views)
    opened += names
    if len(opened) > MAX_VIEWS:
        raise problem(_("The saved view “%s” names itself, or too many others.") % opened[0])
    first, *more = (without_layout(views[name].filters) for name in names)
    if not (more or term.negated):
        return _matching(viewer, traces, first, reads, opened)
    wanted = any_of(_whether(viewer, filters, opened) for filters in (first, *more))
    return traces.filter(~wanted if term.negated else wanted)


def _whether(viewer: Viewer, filters: dict[str, Any], opened: list[str]) -> Q:
    everything = Trace.objects.filter(project=viewer.project)
    found = _matching(viewer, everything, filters, Reads.EACH, opened)
    return Q(Exists(found.filter(pk=OuterRef("pk"))))
