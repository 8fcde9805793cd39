from django.core.files.base import ContentFile

from annotations.importing.uploads import save_upload
from jobs.models import Job
from tests.access.rules import MANAGE, route


def finished_import(scene, member):
    made = Job.objects.create(
        project=scene.project, created_by=member, kind="import", state="cancelled"
    )
    return {"pk": made.pk}


def upload(scene, member):
    return {"key": save_upload(scene.project, [ContentFile(b'{"steps": ["a"]}', "a.json")]).key}


ROUTES = {
    "imports": route(GET=MANAGE, POST=MANAGE),
    "import-preview": route(upload, GET=MANAGE, POST=MANAGE),
    "import": route(finished_import, GET=MANAGE),
    "import-undo": route(finished_import, POST=MANAGE),
    "import-replace": route(finished_import, POST=MANAGE),
    "import-mapping-remove": route(POST=MANAGE),
    "api-import-replace": route(finished_import, POST=MANAGE),
    "api-import-mapping": route(GET=MANAGE, PUT=MANAGE, DELETE=MANAGE),
    "label-import": route(GET=MANAGE, POST=MANAGE),
    "api-import-preview": route(POST=MANAGE),
    "api-imports": route(GET=MANAGE, POST=MANAGE),
    "api-import-undo": route(finished_import, GET=MANAGE, POST=MANAGE),
    "api-label-imports": route(GET=MANAGE, POST=MANAGE),
}
