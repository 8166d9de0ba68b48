"""The sweep of every page is worth only what its detectors find."""

import pytest

from tests.support.browser import layout_faults, serious_findings

SHORTENED = "overflow: hidden; white-space: nowrap; text-overflow: ellipsis"
SENTENCE = "Waiting for a second approval"
KEY = "K" * 200


@pytest.mark.parametrize(
    ("html", "fault"),
    [
        ("<p style='height: 0; margin: 0'>One</p><p style='margin: 0'>Two</p>", "“One” overlaps “Two”"),
        (f"<p style='width: 20px; {SHORTENED}'>Running</p>", "“Running” is cut off at the side"),
        (f"<p style='width: 99px; {SHORTENED}; text-overflow: clip'>{SENTENCE}</p>", "cut off at the side"),
        (f"<p style='width: 99px; height: 24px; overflow: hidden'>{SENTENCE}</p>", "at the top or bottom"),
        (f"<p>{KEY}</p>", "runs off the side"),
        (f"<main style='overflow: auto'><table><tr><td>{KEY}</table></main>", "runs off the side"),
        ("<p style='width: 40px; overflow-wrap: anywhere'>Amsterdam</p>", "“Amsterdam” breaks in the middle"),
        ("<div class='djs-container'><svg></svg></div>", "a diagram shows nothing"),
    ],
)
def test_a_fault_of_layout_is_found(page, html, fault):
    page.set_content(html)
    (found,) = layout_faults(page)
    assert fault in found


def test_what_a_designer_meant_is_no_fault_and_pale_text_is_a_finding(page):
    page.set_content(
        f"""<html lang="en"><title>Meant</title>
        <p>Under a menu</p><p style="position: absolute; top: 0; background: white">The menu</p>
        <p style="width: 99px; {SHORTENED}">{SENTENCE}</p>
        <p style="overflow-wrap: anywhere">{KEY}</p>
        <div style="overflow: auto" tabindex="0"><table><tr><td>{KEY}</table></div>
        <p style="color: #ccc">Pale grey</p>"""
    )
    assert layout_faults(page) == []
    (finding,) = serious_findings(page)
    assert finding.startswith("color-contrast") and "Pale grey" in finding
