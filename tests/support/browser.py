"""The system's Chromium, driven by Playwright."""

import os
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.support.servers import program

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
AXE = Path(__file__).parents[2] / "frontend/node_modules/axe-core/axe.min.js"
PATIENCE_MS = 45_000


@contextmanager
def chromium():
    path = os.environ.get("KIRTO_CHROMIUM") or program("chromium", "chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


def new_page(browser, **options):
    """A page at 1440 by 900 whose `errors` lists console errors and uncaught exceptions."""
    page = browser.new_context(**{"viewport": {"width": 1440, "height": 900}, **options}).new_page()
    page.set_default_timeout(PATIENCE_MS)
    page.errors = []
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    page.on("console", lambda message: _note(page, message))
    return page


def _note(page, message):
    # Chromium logs every 4xx answer, including those that a test provokes and the page then explains.
    if message.type == "error" and "responded with a status of 4" not in message.text:
        page.errors.append(message.text)


def sign_in(page, server, username="root", roles=(), groups=()):
    page.goto(server.sign_in_url(username, roles, groups))
    page.wait_for_url(lambda url: "/signin" not in url)


def serious_findings(page):
    """What axe finds serious or critical on the page."""
    page.evaluate(AXE.read_text() + "; null")
    found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    return [
        f"{finding['id']}: {node['html'][:160]}"
        for finding in found
        if finding["impact"] in ("serious", "critical")
        for node in finding["nodes"]
    ]
