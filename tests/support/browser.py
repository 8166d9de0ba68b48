"""The system's Chromium, driven by Playwright.

Playwright fails at once on a locator that matches two elements, and the parts of a page arrive in any order.
So look for words inside the part that should say them, and read the page through `expect`, which waits.
"""

import os
import shutil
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
LAYOUT_FAULTS = Path(__file__).with_name("layout_faults.js")
PATIENCE_MS = 45_000
# A transition begins two frames after its element is added. A spinner never ends.
SETTLED = """async () => {
  const fades = (it) => it.playState === "running" && it.effect.getComputedTiming().endTime !== Infinity;
  for (let still = 0; still < 4; ) {
    await new Promise(requestAnimationFrame);
    still = document.getAnimations().some(fades) ? 0 : still + 1;
  }
}"""
COUNT_FETCHES = """{
  const send = fetch;
  window.fetching = 0;
  window.fetch = (...request) => (window.fetching++, send(...request).finally(() => window.fetching--));
}"""
# One answer often leads to the next request, so a few frames must pass with nothing on its way.
AT_REST = """async (patience) => {
  await document.fonts.ready;
  for (let still = 0, end = Date.now() + patience; still < 8; ) {
    if (Date.now() > end) throw new Error("the page is still loading");
    await new Promise(requestAnimationFrame);
    const loading = "[aria-label=Loading], .mantine-Loader-root, #root:empty";
    still = window.fetching || document.querySelector(loading) ? 0 : still + 1;
  }
}"""
FOLLOW = """(url) => {
  history.pushState({ idx: history.state.idx + 1 }, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}"""


@contextmanager
def chromium():
    # The build without a browser's own windows opens a page in half the time.
    lighter = shutil.which("chromium-headless-shell")
    path = os.environ.get("KIRTO_CHROMIUM") or lighter or program("chromium", "chromium")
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
    page.add_init_script(COUNT_FETCHES)
    return page


def _note(page, message):
    # Chromium logs every 4xx answer, including those that a test provokes and the page then explains.
    if message.type == "error" and "responded with a status of 4" not in message.text:
        page.errors.append(message.text)


def sign_in(page, server, username="root", roles=(), groups=()):
    page.goto(server.sign_in_url(username, roles, groups))
    page.wait_for_url(lambda url: "/signin" not in url)


def follow(page, url):
    """Go there as a link within the app does, without loading the app again."""
    page.evaluate(FOLLOW, url)


def open_model(page, server, filename):
    models = server.api.get("/models", params={"limit": 200}).json()["results"]
    page.goto(f"{server.url}/models/{next(one['id'] for one in models if one['filename'] == filename)}")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def region(within, name):
    return within.get_by_role("region", name=name, exact=True)


def dialog(page):
    return page.get_by_role("dialog")


def closed(page):
    expect(dialog(page)).to_have_count(0)


def timeline(page):
    return page.get_by_role("tree", name="Timeline")


def pick(page, label, option):
    """Choose from a drop-down list."""
    page.get_by_role("combobox", name=label, exact=True).click()
    page.get_by_role("listbox", name=label, exact=True).get_by_role("option", name=option, exact=True).click()


def selected_element(page):
    """The field that holds the id of what the editor's panel shows."""
    return page.get_by_role("complementary", name="Properties").get_by_label("Id", exact=True)


def shape(page, id):
    return page.locator(f'.djs-element[data-element-id="{id}"]')


def select_shape(page, id):
    """The panel has the same fields for many elements, so typing waits until it shows this one."""
    shape(page, id).click()
    expect(selected_element(page)).to_have_value(id)


def come_to_rest(page):
    """Waits until the page has all that it asked the server for, and shows it."""
    page.evaluate(AT_REST, PATIENCE_MS)


def layout_faults(page):
    """The text that overlaps, is cut off, runs off the side or breaks in a word, and any blank diagram."""
    page.evaluate(SETTLED)
    return page.evaluate(LAYOUT_FAULTS.read_text())


def serious_findings(page):
    """What axe finds serious or critical on the page, once it has loaded and nothing is fading in or out."""
    expect(page.get_by_role("status", name="Loading", exact=True)).to_have_count(0)
    page.evaluate(SETTLED)
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text() + "; null")
    found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    return [
        f"{finding['id']}: {node['html'][:160]}"
        for finding in found
        if finding["impact"] in ("serious", "critical")
        for node in finding["nodes"]
    ]
