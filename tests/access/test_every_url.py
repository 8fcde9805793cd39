"""Walks every URL as each role, as a non-member, as another organization and signed out."""

from collections import defaultdict
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from tenants.models import Membership
from tenants.rls import tenant
from tenants.tokens import create_token
from tests.access.rules import LABEL, PUBLIC
from tests.world import ROLES, World

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
TABLES = {
    path.stem: import_module(f"tests.access.tables.{path.stem}").ROUTES
    for path in sorted((Path(__file__).parent / "tables").glob("*.py"))
}


def patterns(resolver=None, prefix=""):
    for entry in (resolver or get_resolver()).url_patterns:
        if isinstance(entry, URLResolver):
            yield from patterns(entry, prefix + str(entry.pattern))
        else:
            yield entry.name, prefix + str(entry.pattern)


def test_every_url_is_in_a_table():
    known = {name: rule for table in TABLES.values() for name, rule in table.items()}
    # django-allauth's pages belong to no organization.
    ours = [(name, path) for name, path in patterns() if not path.startswith("accounts/")]
    assert [path for name, path in ours if name not in known] == []
    assert len(ours) == len(dict(ours))
    assert known.keys() <= dict(patterns()).keys()
    assert [path for name, path in ours if (known[name] is PUBLIC) == ("<slug:org>" in path)] == []


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def clients(member):
    pages = Client()
    pages.force_login(member.user)
    return pages, Client(headers={"Authorization": f"Bearer {create_token(member, 'walk')[1]}"})


@pytest.fixture
def scene(db):
    """A project with trace t0, which everyone who may label has taken."""
    world = World()
    project = world.project("ternary", traces=3, overlap=len(LABEL))
    for role in LABEL:
        world.take(project, getattr(world, role))
    former = world.person("former", "lead", project)
    people = {name: getattr(world, name) for name in (*ROLES, "outsider", "stranger")}
    doors = {name: clients(member) for name, member in (people | {"former": former}).items()}
    Membership.objects.filter(pk=former.pk).update(is_active=False)
    doors["nobody"] = (Client(), Client())
    return SimpleNamespace(world=world, project=project, trace=world.trace(project), doors=doors)


def expected(actor, rule, method, path):
    """The refusal that this caller must get, or None if they are let in."""
    is_api = path.startswith("api/")
    if actor == "nobody":
        return 401 if is_api else 302
    if actor == "former":
        return 401 if is_api else 404
    if actor == "stranger" or (actor == "outsider" and "<slug:slug>" in path):
        return 404
    if ("lead" if actor == "outsider" else actor) not in rule.methods[method]:
        return 403
    return 404 if actor in rule.hidden else None


def walk(scene, name, rule, path):
    """The status that each actor gets for each method. Only the owner tries unlisted methods."""
    calls = defaultdict(list)
    for method in METHODS:
        for actor in scene.doors if method in rule.methods else ["owner"]:
            # Whoever may not use the route is given the owner's objects to ask for.
            whose = actor if actor in rule.methods.get(method, ()) else "owner"
            calls[whose].append((method, actor))
    statuses = {}
    for whose, theirs in calls.items():
        args = {"org": "acme"} | ({"slug": "p"} if "<slug:slug>" in path else {})
        with undone():
            if rule.args:
                with tenant(scene.world.org.pk):
                    args |= rule.args(scene, getattr(scene.world, whose))
            for method, actor in theirs:
                client = scene.doors[actor][path.startswith("api/")]
                with undone():
                    response = client.generic(method, reverse(name, kwargs=args))
                statuses[method, actor] = response.status_code
    return statuses


@pytest.mark.parametrize("table", TABLES)
def test_each_caller_gets_what_their_role_allows(scene, table):
    paths, wrong = dict(patterns()), []
    for name, rule in TABLES[table].items():
        if rule is PUBLIC:
            continue
        statuses = walk(scene, name, rule, paths[name])
        for method in set(METHODS) - rule.methods.keys():
            if (status := statuses[method, "owner"]) != 405:
                wrong.append(f"{method} {name} is not in the table, and answers {status}")
        for method in rule.methods:
            for actor in scene.doors:
                status = statuses[method, actor]
                refusal = expected(actor, rule, method, paths[name])
                # A lead's route to an object of a project that they are not in.
                if actor == "outsider" and rule.args and (status, refusal) == (404, None):
                    continue
                let_in = status < 500 and status not in (401, 403, 404, 405)
                if not (status == refusal if refusal else let_in):
                    wrong.append(f"{method} {name} as {actor}: {status}, not {refusal or 'let in'}")
    assert wrong == []
