from annotations.models.traces import SavedFilter
from tests.access.rules import BROWSE, MANAGE, RESULTS, route


def trace(scene, member):
    return {"pk": scene.project.traces.filter(assignments=None).last().pk}


def view(scene, member):
    return {"pk": SavedFilter.objects.create(project=scene.project, name="Mine", filters={}).pk}


ROUTES = {
    "traces-menus": route(GET=BROWSE),
    "traces-complete": route(GET=BROWSE),
    "trace-preview": route(trace, GET=BROWSE),
    "task": route(trace, GET=BROWSE),
    "api-search-index": route(GET=BROWSE),
    "api-trace-counts": route(GET=RESULTS),
    "api-tasks": route(GET=BROWSE),
    "api-views": route(GET=MANAGE, POST=MANAGE),
    "api-view": route(view, DELETE=MANAGE),
    "api-trace-updates": route(POST=MANAGE),
}
