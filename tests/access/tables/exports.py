from exports.services import start_export
from jobs import runner
from tests.access.rules import MANAGE, RESULTS, route


def export(scene, member):
    made = start_export(scene.world.lead, scene.project, "prm", {})
    runner.run(made.org_id, made.pk)
    return {"pk": made.pk}


def file(scene, member):
    return export(scene, member) | {"name": "manifest.json"}


def dataset(scene, member):
    for _ in range(2):
        made = start_export(scene.world.lead, scene.project, "prm", {}, dataset="steps")
        runner.run(made.org_id, made.pk)
    return {"name": "steps"}


ROUTES = {
    "dataset": route(dataset, GET=RESULTS),
    "api-datasets": route(GET=RESULTS),
    "api-dataset": route(dataset, GET=RESULTS),
    "api-dataset-versions": route(dataset, GET=RESULTS),
    "api-dataset-changes": route(dataset, GET=RESULTS),
    "exports": route(GET=RESULTS),
    "export-new": route(GET=RESULTS, POST=RESULTS),
    "export-preview": route(POST=RESULTS),
    "export": route(export, GET=RESULTS),
    "export-zip": route(export, GET=RESULTS),
    "export-rebuild": route(export, POST=RESULTS),
    "export-delete": route(export, POST=MANAGE),
    "api-export-formats": route(GET=RESULTS),
    "api-export-preview": route(POST=RESULTS),
    "api-exports": route(GET=RESULTS, POST=RESULTS),
    "api-export": route(export, GET=RESULTS, DELETE=MANAGE),
    "api-export-rebuild": route(export, POST=RESULTS),
    "api-export-file": route(file, GET=RESULTS),
}
