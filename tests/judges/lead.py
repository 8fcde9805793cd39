"""A lead who sets a judge up and runs it, over REST."""

from annotations.models import Annotation
from judges.models import JudgeRun

KEY = "sk-very-secret"


class Lead:
    def __init__(self, world, model, traces=1, preset="ternary", **fields):
        self.project, self.api = world.project(preset, traces=traces), world.api(world.lead)
        body = {"name": "j", "base_url": model.url, "model": "m", "api_key": KEY} | fields
        made = self.api.post("projects/p/judges/", body)
        assert made.status_code == 201, made.content
        self.path = f"projects/p/judges/{made.json()['id']}/"

    def run(self, **body):
        return self.job(self.api.post(f"{self.path}runs/", body))

    def resume(self, **body):
        path = f"projects/p/judge-runs/{JudgeRun.objects.latest('pk').pk}/resume/"
        return self.job(self.api.post(path, body))

    def job(self, accepted):
        assert accepted.status_code == 202, accepted.content
        return self.api.get(accepted.json()["url"]).json()

    def change(self, **body):
        return self.api.send("PATCH", self.path, body)


def stored():
    return list(Annotation.objects.filter(kind="model").values_list("current__labels", flat=True))
