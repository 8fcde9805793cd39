from tests.access.rules import MANAGE, route

ROUTES = {
    "project-new": route(GET=MANAGE, POST=MANAGE),
    "project-settings": route(GET=MANAGE, POST=MANAGE),
    "project-config": route(GET=MANAGE, POST=MANAGE),
    "project-config-preview": route(POST=MANAGE),
    "api-config-effects": route(POST=MANAGE),
    "project-versions": route(GET=MANAGE),
}
