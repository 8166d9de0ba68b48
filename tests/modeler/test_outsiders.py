import re
from pathlib import Path

import pytest

from kirto.engine import Library, read_document
from kirto.engine.scenarios import Play, run
from kirto.engine.scenarios.files import parse
from modeler.file_checks import check_together
from modeler.playing import moves
from modeler.proposals.loosening import elements, outsiders
from tests.support.diagrams import process, user_task
from tests.support.inbox import form_file
from tests.support.outsiders import DELIVERY, invite, mail_connection

AROUND = [DELIVERY, mail_connection(9), form_file("verdict", {"type": "checkbox", "key": "approved"})]
PUBLIC = '<extensionElements><kirto:caseSettings public="true"/></extensionElements>'
MANY = "<standardLoopCharacteristics loopMaximum='2'/>"


def confirm(**settings):
    return user_task("confirm", **{"form": "delivery", "link": "P7D", **settings})


def starting(form):
    return f'<startEvent id="start" kirto:form="{form}"/>'


@pytest.mark.parametrize(
    "file, words",
    [
        (process("p", invite(), confirm(approves="amount", assignee="ann")), "never give an approval"),
        (process("p", invite(), confirm(form="verdict")), "never give an approval"),
        (process("p", invite(), confirm(reviews="invite")), "a review can have no link"),
        (process("p", invite(), confirm(form="")), "needs a form"),
        (process("p", invite(), confirm(link="P91D")), "up to 90 days"),
        (process("p", invite(), confirm(link="true")), "such as P7D"),
        (process("p", invite(), confirm(link="")), "takes no link"),
        (process("p", invite(link="=name"), confirm()), "id of one person's task"),
        (process("p", invite(), confirm().replace("</userTask>", f"{MANY}</userTask>")), "is repeated"),
        (process("p", invite(), f'<subProcess id="s">{confirm()}</subProcess>'), "that task's sub-process"),
        (process("p", beside=PUBLIC), "needs a start form"),
        (process("p", start=starting("verdict"), beside=PUBLIC), "never give an approval"),
    ],
)
def test_what_cannot_be_opened_to_outsiders_is_refused(file, words):
    report, *_ = check_together([(*each, read_document(*each)) for each in (file, *AROUND)])
    assert [each.message for each in report.problems if each.severity == "error" and words in each.message]


def test_opening_a_model_to_outsiders_is_a_loosening_and_closing_it_is_none():
    def found(before, after):
        before, after = (file and read_document(*file).definitions[0] for file in (before, after))
        change = type("Change", (), {"before": before, "after": after})
        return [each.message for module in (outsiders, elements) for each in module.loosenings(change)]

    closed = process("p", invite(link=""), confirm(link=""), start=starting("delivery"))
    opened = process("p", invite(), confirm(), start=starting("delivery"), beside=PUBLIC)
    wider = process("p", invite(to="=to"), confirm(link="P30D"), start=starting("delivery"), beside=PUBLIC)
    assert found(closed, opened) == found(None, opened)
    assert found(closed, opened) == [
        "Anyone can now start it with no account, and so without being barred as its starter.",
        "'invite' now mails a link that answers a task.",
        "'confirm' can now be answered with no account, by a link that lasts 7 days.",
    ]
    assert found(opened, wider) == [
        "'invite' now mails its link to other addresses.",
        "The link of 'confirm' now lasts 30 days, and not 7 days.",
    ]
    assert found(opened, closed) == []


def test_the_manuals_scenario_passes_and_play_offers_the_same_steps():
    library = Library([process("delivery", invite(), confirm()), *AROUND])
    manual = (Path(__file__).parents[2] / "docs/outsiders.md").read_text()
    (scenario,) = parse(re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1])
    result = run(scenario, library)
    assert (result.failure, result.play.status) == (None, "completed")

    play = Play(library, "delivery", {})
    play.do({"complete": "invite"})
    assert [(move["verb"], move["link"]) for move in moves(play)] == [("complete", True)]
    play.do({"advance": "P7D"})
    assert [move["verb"] for move in moves(play)] == ["complete", "new_link"]
