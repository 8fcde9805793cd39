from tests.access.rules import ANYONE, MANAGE, PUBLIC, RESULTS, route

ROUTES = {
    "api-attention": route(GET=MANAGE),
    "home": PUBLIC,
    "org-home": route(GET=ANYONE),
    "project": route(GET=ANYONE),
    "api-progress": route(GET=RESULTS),
}
