"""Asks the release for everything that it stored, as each kind of person."""

from urllib.parse import urlsplit

from django.test import Client

from tests.released.fixture import answer_of

# A list, with what there is to read about each of its items.
OF_AN_ORGANIZATION = {
    "audit/": [],
    "members/": [],
    "teams/": [],
    "invitations/": [],
    "tokens/": [],
    "jobs/": [],
    "webhooks/": ["{id}/deliveries/"],
}
OF_A_PROJECT = {
    "traces/": ["{pk}/"],
    "exports/": ["{id}/"],
    "reports/": ["{id}/"],
    "reviews/": ["{id}/"],
    "guidelines/": ["{number}/"],
    "judges/": ["{id}/runs/"],
    **dict.fromkeys(["versions/", "sources/", "imports/", "label-imports/", "batches/"], []),
    **dict.fromkeys(["disputes/", "leases/", "skips/", "rates/"], []),
    **dict.fromkeys(["quality/labelers/", "quality/traces/"], []),
}
OF_A_LABELER = {"assignments/": ["{id}/"], "rework/": [], "overruled/": []}
DAYS = "?from=2026-01-01&to=2026-01-31&period=day"


class Reader:
    def __init__(self, email, token):
        self.client = Client(headers={"Authorization": f"Bearer {token}"})
        self.base = f"/api/v1/orgs/{email.split('@')[1].removesuffix('.test')}/"
        self.answers = {}

    def get(self, path):
        address = path if path.startswith("/") else self.base + path
        self.answers[address] = answer_of(self.client.get(address))
        return self.answers[address]

    def items(self, path):
        page = self.get(f"{path}?page_size=1000")
        assert not page["next"]
        return page["results"]

    def lists(self, prefix, lists):
        for path, details in lists.items():
            for item in self.items(prefix + path):
                for detail in details:
                    self.get(prefix + path + detail.format(**item))

    def projects(self):
        self.get("me/")
        return [f"projects/{project['slug']}/" for project in self.items("projects/")]

    def as_owner(self):
        self.lists("", OF_AN_ORGANIZATION)
        for path in ("", f"timesheet/{DAYS}"):
            self.get(path)
        for project in self.projects():
            self.lists(project, OF_A_PROJECT)
            for path in ("", "access/", "quality/", "progress/", "suggestions/"):
                self.get(project + path)
            for judge in self.items(f"{project}judges/"):
                for run in self.items(f"{project}judges/{judge['id']}/runs/"):
                    self.items(f"{project}judge-runs/{run['id']}/replies/")
            for export in self.items(f"{project}exports/"):
                for file in export["files"]:
                    self.get(urlsplit(file["url"]).path)

    def as_labeler(self):
        self.get(f"timesheet/{DAYS}")
        for project in self.projects():
            self.lists(project, OF_A_LABELER)
            self.get(f"{project}figures/")

    def as_client(self):
        for project in self.projects():
            self.lists(project, {"traces/": [], "exports/": []})


def read_everything(tokens):
    """The answers by person and address, in the order of asking."""
    answers = {}
    for email, token in tokens.items():
        reader, name = Reader(email, token), email.split("@")[0]
        if name == "owner":
            reader.as_owner()
        elif name == "client":
            reader.as_client()
        elif name.startswith("labeler"):
            reader.as_labeler()
        else:
            reader.projects()
        answers[email] = reader.answers
    return answers
