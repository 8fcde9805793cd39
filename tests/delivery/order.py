from annotations.guidelines.services import publish
from annotations.models import Batch
from jobs.webhooks.models import Delivery, Webhook
from tenants.models import Notice
from tests.world import first_error, plain

P = "projects/p/"


class Order:
    """Batch "First" is t0 to t3. The word "zebra" marks all that is in the other batch."""

    def __init__(self, world, **rules):
        unreleased = plain("zebra-id", agent_model="zebra-model", metadata={"zebra_key": "zebra"})
        records = [*(plain(f"t{i}") for i in range(4)), unreleased, plain("zebra-open")]
        self.world = world
        self.project = world.project(traces=records, **{"clients_see": "released"} | rules)
        with world.tenant():
            publish(world.lead, self.project, "Pick the first wrong step.")
            self.pks = list(self.project.traces.order_by("pk").values_list("pk", flat=True))
            self.batch = Batch.objects.create(project=self.project, name="First")
            self.other = Batch.objects.create(project=self.project, name="zebra batch")
            self.project.traces.filter(pk__in=self.pks[:4]).update(batch=self.batch)
            self.project.traces.filter(pk=self.pks[4]).update(batch=self.other)
        self.work = [world.label(self.project, world.labeler, first_error(1)) for _ in range(5)]
        self.lead, self.client = world.api(world.lead), world.api(world.client)
        self.path = f"{P}batches/{self.batch.pk}/"
        self.page = f"/o/acme/p/p/deliveries/{self.batch.pk}/"

    def do(self, who, action, status=200, **body):
        response = who.post(f"{self.path}{action}/", body)
        assert response.status_code == status, response.content
        return response.json()

    def audit(self, pk, status=200, **body):
        response = self.client.send("PUT", f"{self.path}audit/{pk}/", body)
        assert response.status_code == status, response.content
        return response.json()

    def sample(self):
        return [row["pk"] for row in self.client.get(f"{self.path}audit/").json()["results"]]

    def figures(self):
        return self.client.get(f"{self.path}releases/").json()["results"][0]["audit"]


def listen(order, *events):
    """Messages are queued, and never sent."""
    Webhook.objects.create(url="http://127.0.0.1/", events=list(events), encrypted_secret="")
    return lambda: [delivery.payload["data"] for delivery in Delivery.objects.order_by("pk")]


def notices(member):
    return list(Notice.objects.filter(member=member).order_by("pk").values_list("kind", flat=True))
