"""Driving the labeling page."""

import json

from django.urls import reverse
from playwright.sync_api import expect

from annotations.models import Annotation, Assignment, Kind
from tests.display import samples


def address(project, name, *args):
    return reverse(name, args=[project.org.slug, project.slug, *args])


class Desk:
    """A labeler at the labeling page."""

    def __init__(self, page, world, server):
        self.page, self.world, self.server = page, world, server

    def open(self, *args, **options):
        """Makes a project, with `World.project`'s arguments, and opens its first trace."""
        self.project = self.world.project(*args, **options)
        return self.visit()

    def open_traces(self, config, *traces, images=None):
        self.project = self.world.project(config=config)
        for number, trace in enumerate(traces):
            trace.id = f"t{number}"
            samples.store(self.project, trace, images)
        return self.visit()

    def visit(self, name="label", *args):
        self.page.goto(self.server.url + address(self.project, name, *args))
        self.is_ready()
        return self.page

    def is_ready(self):
        expect(self.page.locator(".rail [aria-current], .labeling .empty")).to_be_visible()

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    def leave_by(self, keys):
        """Presses keys, the last of which brings another trace. It also takes a function."""
        before = self.page.locator("#workspace > header").element_handle()
        keys() if callable(keys) else self.press(keys)
        before.wait_for_element_state("hidden")
        expect(self.page.locator("#workspace:not([inert])")).to_be_visible()

    def step(self, number):
        return self.page.locator(f"#step-{number}")

    def shows(self, *statuses):
        expect(self.page.locator(".step-status")).to_have_text(list(statuses))

    def says(self, state):
        expect(self.page.locator(".draft-state")).to_have_text(state)

    def is_saved(self):
        self.says("Draft saved")

    def second_tab(self):
        other = Desk(self.page.context.new_page(), self.world, self.server)
        other.project = self.project
        other.visit()
        return other

    def stored(self, id="t0"):
        with self.world.tenant():
            votes = Annotation.objects.filter(trace__project=self.project, kind=Kind.HUMAN)
            return votes.get(trace__external_id=id).current.content

    def assignment(self, id="t0"):
        with self.world.tenant():
            return Assignment.objects.get(project=self.project, trace__external_id=id)

    def export(self, format, name):
        api = self.world.api(self.world.lead)
        result = api.result(api.post(f"projects/{self.project.slug}/exports/", {"format": format}))
        url = next(file["url"] for file in result["files"] if file["name"] == name)
        return [json.loads(line) for line in api.get(url).getvalue().splitlines()]
