from annotations.models import Trace
from redaction.services import remove_value, report_secret
from tests.access.rules import ANYONE, MANAGE, route
from tests.access.tables.core import trace


def report(scene, member):
    stored = Trace.objects.filter(project=scene.project).first()
    return {"pk": report_secret(member, stored, "a made-up secret").pk}


def removal(scene, member):
    return {"pk": remove_value(member, scene.project, "a made-up secret").pk}


ROUTES = {
    "report-secret": route(trace, GET=ANYONE, POST=ANYONE),
    "secrets": route(GET=MANAGE, POST=MANAGE),
    "secret-dismiss": route(report, POST=MANAGE),
    "removal-again": route(removal, POST=MANAGE),
    "api-report-secret": route(trace, POST=ANYONE),
    "api-secret-reports": route(GET=MANAGE),
    "api-secret-report": route(report, DELETE=MANAGE),
    "api-removals": route(GET=MANAGE, POST=MANAGE),
    "api-removal-again": route(removal, POST=MANAGE),
}
