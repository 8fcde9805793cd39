from tests.access.rules import BROWSE, MANAGE, route

ROUTES = {
    "api-search-index": route(GET=BROWSE),
    "api-trace-updates": route(POST=MANAGE),
}
