"""Every page at three widths in both themes: no text overlaps or is cut off, and axe finds nothing serious.

Axe is slow, so it sees each theme at one width. `make sweep` shows it all six, and keeps screenshots.
"""

import re
from pathlib import Path

import pytest

from tests.support.browser import (
    come_to_rest,
    dialog,
    follow,
    layout_faults,
    new_page,
    serious_findings,
    sign_in,
)
from tests.support.crowded import crowd
from tests.support.servers import Kirto

# A name in braces is one that `crowd` gives. After " > " stands a text to click once the page has loaded.
PAGES = [
    "/",
    "/account",
    "/admin/users",
    "/admin/groups",
    "/admin/tokens",
    "/admin/secrets",
    "/admin/environment",
    "/admin/subscriptions",
    "/admin/offers",
    "/admin/workspaces",
    "/admin/record",
    "/api/v1/cases/{refund}/evidence/page",
    "/api/v1/cases/{stuck}/evidence/page",
    "/backtests/{backtest}",
    "/backtests/{backtest}/cases/{paid}",
    "/cases",
    "/cases/{stuck}",
    "/cases/{refund} > Assess the claim finished",
    "/cases/{damage}",
    "/cases/{paid}/what-if",
    "/reports?group=case.started&per=day&durations=true",
    "/gate",
    "/gate > cancelOrder",
    "/gate/spending",
    "/gate/keys",
    "/gate/rules",
    "/inbox?view=all",
    "/inbox/{task}?view=all",
    "/inbox/{approval}?view=all",
    "/inbox/{plan_task}?view=all",
    "/incidents",
    "/incidents/holds",
    "/incidents/migration?definition={definition}",
    "/incidents/bulk",
    "/incidents/deliveries",
    "/insights?definition=refund",
    "/insights?definition={definition}",
    "/insights/scorecards",
    "/insights/scorecards?definition=p&element=assess > .* corrected amount",
    "/insights/evaluations",
    "/insights/evaluations/{evaluation}",
    "/models",
    "/models/{bpmn}",
    "/models/{bpmn} > Propose",
    "/models/{bpmn}?view=play",
    "/models/{shipping}?view=recorded",
    "/models/{shipping}?view=versions",
    "/models/{cmmn}",
    "/models/{dmn}",
    "/models/{form}",
    "/models/{agent}",
    "/models/{connection}",
    "/models/{rules}",
    "/models/{calendar}",
    "/plans/new",
    "/plans/new?from=files",
    "/plans/roles",
    "/plans/{plan}",
    "/proposals",
    "/proposals?view=closed",
    "/proposals/{proposal}",
    "/public/start/announcement",
    "/public/task",
    "/recall?kind=process&key={definition}",
    "/signin",
    "/start",
    "/start/refund",
]
LOOKS = [("light", 1440), ("light", 1024), ("light", 390), ("dark", 390), ("dark", 1024), ("dark", 1440)]
AXE_LOOKS = [("light", 1440), ("dark", 390)]
SOURCE = Path(__file__).parents[2] / "frontend/src"
NOT_THE_PAGE = re.compile("no page at this address|not open to you|could not be loaded|stopped working")
# The tabs that are left out only filter a list.
TABS = "main nav:not([aria-label='Type of model'], [aria-label=Views]) a[class*=_tab_]:not([aria-current])"


def test_every_route_has_a_page_in_the_list():
    declared = "".join(
        file.read_text() for file in [*SOURCE.glob("features/*/routes.tsx"), SOURCE / "app/main.tsx"]
    )
    routes = re.findall(r'(?:page\(|path:)\s*"(/[^"]*)"', declared)
    assert len(routes) > 20
    paths = {re.split(r"[? ]", entry)[0] for entry in PAGES}
    # As in the router, /plans/new is not a page of /plans/:id.
    given = paths - set(routes)
    missing = [
        route
        for route in routes
        if route not in paths
        and not any(re.fullmatch(re.sub(r":\w+\??", "[^/]+", route), path) for path in given)
    ]
    assert missing == []


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """A server of its own, since a second workspace would change the shared one's pages."""
    env = {"KIRTO_DEMO_THINKING_SECONDS": "0", "KIRTO_DEMO_SEED": "0"}
    kirto = Kirto(tmp_path_factory.mktemp("crowded"), "--demo", env=env)
    try:
        kirto.ids = crowd(kirto.start())
        yield kirto
    finally:
        kirto.close()


@pytest.fixture(scope="module")
def pages(browser, crowded):
    """An admin's page and a visitor's."""
    admin, visitor = (new_page(browser, reduced_motion="reduce") for _ in range(2))
    sign_in(admin, crowded)
    yield admin, visitor
    for page in (admin, visitor):
        page.context.close()


@pytest.mark.parametrize("entry", PAGES)
@pytest.mark.long
def test_a_page_can_be_read(entry, pages, crowded, pytestconfig):
    page, screenshots = pages[entry == "/signin"], pytestconfig.getoption("full_sweep")
    address, _, clicked = entry.format(**crowded.ids).partition(" > ")
    page.errors.clear()
    look(page, *LOOKS[0])
    open_page(page, crowded.url + address)
    if clicked:
        page.get_by_role("main").get_by_text(re.compile(rf"^{clicked}\b")).first.click()
        come_to_rest(page)
    assert page.get_by_text(NOT_THE_PAGE).count() == 0

    listed = "|".join(re.sub(r"\\{\w+\\}", "[^/?]+", re.escape(each)) for each in PAGES)
    tabs = [tab.get_attribute("href") for tab in page.locator(TABS).all()]
    assert [
        tab for tab in tabs if not re.search(rf"^({listed})$", tab) and f"{tab}?" not in "".join(PAGES)
    ] == []

    faults = {}
    for theme, width in LOOKS:
        look(page, theme, width)
        found = layout_faults(page)
        if screenshots or (theme, width) in AXE_LOOKS:
            found += serious_findings(page)
        if screenshots:
            name = "-".join(re.findall(r"\w+", entry)) or "home"
            page.screenshot(path=screenshots / f"{name}.{width}.{theme}.png")
        for fault in found:
            faults.setdefault(fault, []).append(f"{width} {theme}")
    assert not faults, "\n".join(f"{fault} ({', '.join(looks)})" for fault, looks in faults.items())
    assert page.errors == []


def open_page(page, url):
    """Within the app where that can be done, since to start it takes longer than to check most pages."""
    if "/api/" in url or not page.locator("#main").count() or dialog(page).count():
        page.goto(url)
    else:
        follow(page, url)
    come_to_rest(page)


def look(page, theme, width):
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size({"width": width, "height": 900})
