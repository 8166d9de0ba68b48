"""The case page in Chromium, on a record of over 10,000 entries and, as its peer, on a short one."""

import tempfile
from collections.abc import Iterator
from contextlib import closing
from importlib import import_module
from typing import Any

from benchmarks.harness import Figure, spread

browsers: Any = import_module("tests.support.browser")
diagrams: Any = import_module("tests.support.diagrams")
servers: Any = import_module("tests.support.servers")

# Each instance is a plain task, which leaves four entries and one line of the timeline.
LOOP = (
    '<task id="each"><multiInstanceLoopCharacteristics isSequential="true">'
    "<loopCardinality>=count</loopCardinality></multiInstanceLoopCharacteristics></task>"
)
# The time of each of 60 frames, in which the page is scrolled or the slider is dragged by a sixtieth.
FRAMES = """async (how) => {
  const list = document.querySelector('[role=listbox]'), thumb = document.querySelector('[role=slider]');
  const track = thumb.parentElement.getBoundingClientRect(), times = [];
  const mouse = (target, type, share) => target.dispatchEvent(new MouseEvent(type, {
    bubbles: true, clientX: track.left + share * track.width, clientY: track.top }));
  if (how === 'drag') mouse(thumb, 'mousedown', 1);
  for (let frame = 1; frame <= 60; frame++) {
    const began = performance.now();
    if (how === 'drag') mouse(document, 'mousemove', 1 - frame / 61);
    else list.scrollTop = (list.scrollHeight * frame) / 61;
    await new Promise((next) => requestAnimationFrame(() => setTimeout(next)));
    times.push(performance.now() - began);
  }
  if (how === 'drag') mouse(document, 'mouseup', 0);
  return times;
}"""


def figures() -> Iterator[Figure]:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(servers.Kirto(folder)) as server,
        browsers.chromium() as browser,
    ):
        server.start().deploy(diagrams.process("loop", LOOP))
        page = browsers.new_page(browser)
        browsers.sign_in(page, server)
        for count in (2600, 30):
            case = server.start_case("loop", {"count": count})
            server.case_when(case, lambda now: now["status"] == "completed")
            entries = server.api.post(f"/cases/{case}/replay").json()["entries"]
            page.goto(f"{server.url}/cases/{case}")
            page.get_by_text("Verified and replayed").wait_for()
            scroll, drag = (spread(page.evaluate(FRAMES, how), "ms") for how in ("scroll", "drag"))
            page.wait_for_url("**step=*")
            yield Figure(
                "case_page", f"{entries:,} entries: a frame of scrolling {scroll}, of scrubbing {drag}"
            )
