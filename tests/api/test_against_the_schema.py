"""Schemathesis calls every route of a local server, and holds each answer against the schema.

For a longer run: `PRM_TEST_EXAMPLES=50 PRM_TEST_SEED=2 pytest tests/api/test_against_the_schema.py`
"""

import logging
import os
import re
import threading
from contextlib import contextmanager
from types import SimpleNamespace
from wsgiref.simple_server import make_server

import pytest
import requests
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.core.management import call_command
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, connection, connections
from django.test import TestCase
from django.urls import resolve
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.errors import FailureGroup
from schemathesis.specs.openapi import checks

from tests.access.test_every_url import TABLES, undone
from tests.api.examples import BODIES, UPLOADS, furnish
from tests.effort import scaled
from tests.loopback import Quiet
from tests.world import World

EXAMPLES = int(os.environ.get("PRM_TEST_EXAMPLES", 0)) or scaled(2)
SEED = int(os.environ.get("PRM_TEST_SEED", "1"))
ONLY = os.environ.get("PRM_TEST_ROUTES", "")  # a regular expression for "METHOD /path/"
RULES = {name: rule for table in TABLES.values() for name, rule in table.items()}
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture
def served_in_transaction(db, settings):
    """The address of a server inside the test's transaction, so that each call can be undone."""
    settings.ALLOWED_HOSTS = ["127.0.0.1", "testserver"]
    settings.PRM_OUTBOUND_HOSTS = []  # no generated address is ever called
    shared = connections["default"]
    server = make_server("127.0.0.1", 0, WSGIHandler(), handler_class=Quiet)

    def serve():
        connections["default"] = shared
        server.serve_forever(0.05)

    shared.inc_thread_sharing()
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    thread = threading.Thread(target=serve)
    thread.start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    thread.join()
    server.server_close()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)
    shared.dec_thread_sharing()


@pytest.fixture
def scene(db):
    world = World()
    project = furnish(world)
    session = requests.Session()
    session.trust_env = False
    session.headers["Authorization"] = f"Bearer {world.api(world.owner).token}"
    yield SimpleNamespace(world=world, project=project, trace=world.trace(project), http=session)
    session.close()


def route_of(operation):
    digits = re.sub(r"\{\w+\}", "1", operation.path.replace("{sha256}", "0" * 64))
    return resolve(digits).url_name


@contextmanager
def real_ids(scene, operation):
    """The address's arguments, made as for the walk through the access tables."""
    rule = RULES[route_of(operation)]
    with undone():
        with scene.world.tenant():
            ids = rule.args(scene, scene.world.owner) if rule.args else {}
        ids = {"org": "acme", "slug": "p", "id": ids.get("pk"), **ids}
        yield {name: ids[name] for name in re.findall(r"\{(\w+)\}", operation.path)}


def generated(operation, ids):
    """Requests that keep to the schema, and requests that break it."""
    cases = []
    has_input = operation.body or operation.query
    for mode in GenerationMode if has_input else ():

        @seed(SEED)
        @settings(
            max_examples=EXAMPLES,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(generation_mode=mode, path_parameters=ids, headers={}))
        def collect(case):
            cases.append(case)

        try:
            collect()
        except (Unsatisfiable, schemathesis.core.control.SkipTest):
            continue  # nothing breaks a schema that allows everything
    return cases


def sensible(operation, ids):
    """A request that should succeed, since chance seldom finds one."""
    key = f"{operation.method.upper()} {route_of(operation)}"
    if key in UPLOADS:
        body = {"body": UPLOADS[key], "media_type": "multipart/form-data"}
    elif any(body.media_type == "application/json" for body in operation.body):
        body = {"body": BODIES.get(key, {}), "media_type": "application/json"}
    else:
        body = {}
    return operation.Case(path_parameters=ids, **body)


def call(scene, case, caplog):
    """The answer's status, and what is wrong with the answer or with the job that it started."""
    caplog.clear()
    wrong = []
    with undone():
        with TestCase.captureOnCommitCallbacks(execute=True):
            response = case.call(session=scene.http, allow_redirects=False)
        connection.check_constraints()
    try:
        case.validate_response(response, checks=CHECKS)
    except FailureGroup as group:
        wrong += [f"{failure.title}: {failure.message[:700]}" for failure in group.exceptions]
    crashes = [record for record in caplog.records if record.levelno >= logging.ERROR]
    wrong += [logging.Formatter().format(record)[-900:] for record in crashes]
    sent = f"{case.operation.label} {case.query or ''} {ascii(case.body)[:400]}"
    return response.status_code, [f"{sent}\n{text}" for text in wrong]


def test_the_schema_is_valid_and_has_no_warnings(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", file=tmp_path / "schema.yaml")


def test_no_call_crashes_or_departs_from_the_schema(served_in_transaction, scene, caplog):
    url = served_in_transaction
    schema = schemathesis.openapi.from_dict(scene.http.get(f"{url}/api/v1/schema/").json())
    schema.config.update(base_url=url)
    operations = [result.ok() for result in schema.get_all_operations()]
    operations = [operation for operation in operations if re.search(ONLY, operation.label)]
    wrong, never_succeeded, calls = {}, [], 0
    for operation in operations:
        with real_ids(scene, operation) as ids:
            statuses = []
            for case in [sensible(operation, ids), *generated(operation, ids)]:
                case.path_parameters = ids
                status, faults = call(scene, case, caplog)
                statuses.append(status)
                if faults:
                    wrong.setdefault(operation.label, "\n".join(faults))
        calls += len(statuses)
        if min(statuses) >= 300:
            never_succeeded.append(
                f"{operation.method.upper()} {route_of(operation)} {statuses[0]}"
            )
    print(f"{calls} calls to {len(operations)} operations. Never succeeded: {never_succeeded}")
    assert not wrong, "\n\n".join(wrong.values())
    # An answer's schema is only tried by a call that succeeds.
    assert len(never_succeeded) <= len(operations) / 10, never_succeeded
