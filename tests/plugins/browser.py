"""Chromium for the tests: one browser per run, and pages that may log no error."""

import os
import shutil
import threading
import time
from pathlib import Path

import pytest
from django.conf import settings
from django.core.signals import request_finished, request_started
from django.test import Client
from playwright.sync_api import expect, sync_playwright

AXE = Path(__file__).parents[1] / "vendor" / "axe-core" / "axe.min.js"
# The headless shell is the same engine without a browser's windows, and opens a page sooner.
PROGRAMS = ["chromium-headless-shell", "chromium", "chromium-browser"]
PATIENCE = 20_000  # milliseconds; only a failing test waits this long
UNUSED_FEATURES = [
    # For each context, these would start processes that no test uses.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup"),
    "SpareRendererForSitePerProcess",
    # Playwright turns these off, but Chromium reads only the last such list.
    *("AimEnabled", "AvoidCorsURLLoaderRestartOnRedirect", "AvoidUnnecessaryBeforeUnloadCheckSync"),
    *("DestroyProfileOnBrowserClose", "HttpsFirstBalancedModeAutoEnable", "HttpsUpgrades"),
    *("LensOverlay", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints"),
    *("PaintHolding", "PreconnectToSearch", "SuppressFullscreenFromUnfocusedView"),
    "ThirdPartyStoragePartitioning",
]
FLAGS = ["--disable-gpu", f"--disable-features={','.join(UNUSED_FEATURES)}"]
# Playwright waits for a control to be enabled, but not for the page's deferred scripts.
DISABLED_UNTIL_LOADED = """
new MutationObserver((_, observer) => {
  if (!document.documentElement) return;
  observer.disconnect();
  if (document.readyState !== "complete") document.documentElement.ariaDisabled = "true";
}).observe(document, { childList: true });
addEventListener("load", () => { document.documentElement.ariaDisabled = null; });
"""


@pytest.fixture(scope="session")
def browser():
    path = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if path is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("the browser tests need `chromium` on PATH")
    # Playwright keeps an event loop in this thread, which Django takes for async code.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=FLAGS)
        yield chromium
        chromium.close()


@pytest.fixture
def console_errors():
    """What the test's pages logged. A test that provokes an error checks it and clears the list."""
    errors = []
    yield errors
    assert not errors, "the browser logged errors:\n" + "\n".join(errors)


@pytest.fixture
def _requests_end():
    """Waits for the live server: a request still running deadlocks with emptying the database."""
    busy = set()

    def started(**_):
        busy.add(threading.current_thread())

    def finished(**_):
        busy.discard(threading.current_thread())

    request_started.connect(started)
    request_finished.connect(finished)
    yield
    deadline = time.monotonic() + PATIENCE / 1000
    while time.monotonic() < deadline:
        time.sleep(0.05)  # first, so that a request that was just sent can begin
        if not any(t.is_alive() for t in busy - {threading.current_thread()}):
            break
    request_started.disconnect(started)
    request_finished.disconnect(finished)


@pytest.fixture
def new_page(browser, console_errors, _requests_end):
    """Opens a page with cookies of its own, as another person's browser has."""
    contexts = []

    def log(message):
        # CSP violations arrive here too. A refused request is for the test to judge, unless
        # it asked for one of our static files.
        refused = message.text.startswith("Failed to load resource")
        missing_file = "404" in message.text and "/static/" in message.location["url"]
        if message.type == "error" and (missing_file or not refused):
            console_errors.append(f"{message.text} ({message.location['url']})")

    def open_page(**options):
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 800}, **options})
        context.set_default_timeout(PATIENCE)
        context.add_init_script(DISABLED_UNTIL_LOADED)
        context.on("console", log)
        context.on("weberror", lambda event: console_errors.append(str(event.error)))
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def sign_in(live_server):
    """Gives a page the session of a user, without going through the form."""

    def sign_in_as(page, user):
        client = Client()
        client.force_login(user)
        name = settings.SESSION_COOKIE_NAME
        cookie = {"name": name, "value": client.cookies[name].value, "url": live_server.url}
        page.context.add_cookies([cookie])

    return sign_in_as


@pytest.fixture
def assert_accessible():
    """Fails on any serious or critical axe-core finding in the page as it stands."""

    def check(page):
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE.read_text(encoding="utf-8"))
        report = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")
        findings = [
            f"{violation['id']}: {node['html'][:160]}\n  {node['failureSummary']}"
            for violation in report["violations"]
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"][:3]
        ]
        assert not findings, "\n".join(findings)

    return check
