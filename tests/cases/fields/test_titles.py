"""A task's title holds values, and keeps up with them."""

from decimal import Decimal

import pytest

from kirto.engine import read_document
from tests.audit.test_erasure import tables_holding
from tests.support.bpmn import extend, tag
from tests.support.fields import as_case, as_process
from tests.support.inbox import Person, process_file, user_task

TITLE = {"title": "Approve ${supplier}, ${amount}"}


def titles(runtime, query=""):
    return [task["title"] for task in runtime.get(f"tasks?{query}")["results"]]


@pytest.mark.parametrize("model", [as_process, as_case])
def test_a_title_follows_its_variables_and_goes_with_the_case(runtime, model):
    runtime.publish(model(task=TITLE))
    case = runtime.start("p", supplier="Globex")
    assert titles(runtime) == ["Approve Globex"]
    runtime.post(f"cases/{case}/variables", {"variables": {"amount": Decimal("812.4")}, "why": "Typo"})
    assert titles(runtime, "search=approve 812.40") == ["Approve Globex, 812.40"]
    done = runtime.complete(case, supplier="${amount}")
    assert (done["name"], done["title"]) == ("a", "Approve Globex, 812.40")
    assert titles(runtime) == ["Approve ${amount}, 812.40"]
    runtime.complete(case)
    assert runtime.replays(case)

    newcomer = Person(runtime, "eve").get(f"tasks/{done['id']}")
    assert (newcomer["title"], newcomer["fields"]) == ("a", {})
    runtime.post(f"cases/{case}/erase", {"why": "Asked"}, expect=204)
    assert tables_holding("Globex") == set()


def test_someone_whom_a_task_bars_is_not_given_its_title(runtime):
    task = TITLE | {"candidateGroups": "finance", "notBy": "starter"}
    runtime.publish(as_process(task=task, participants="tasks"))
    ann = Person(runtime, "ann", groups=["finance"])
    ann.start(supplier="Globex")
    (task,) = runtime.get("tasks")["results"]
    assert (task["title"], ann.do(task["id"], "release")["title"]) == ("Approve Globex", "a")


def test_each_instance_has_its_own_title_and_a_name_may_be_one(runtime):
    loop = tag("multiInstanceLoopCharacteristics", kirto_collection="=lines", kirto_elementVariable="line")
    task = tag("userTask", "a", extend(tag("kirto:userTask")), loop, name="Check ${line} for ${who}")
    runtime.publish(process_file("a", task))
    case = runtime.start("p", lines=["nuts", "bolts"], who="Acme")
    runtime.post(f"cases/{case}/variables", {"variables": {"who": "Globex", "line": "x"}, "why": "Typo"})
    assert titles(runtime) == ["Check nuts for Globex", "Check bolts for Globex"]


def test_a_migrated_task_takes_the_new_title(runtime):
    runtime.publish(as_process())
    case = runtime.start("p", supplier="Globex", amount=5)
    runtime.publish(as_process(task=TITLE))
    runtime.post(f"cases/{case}/migrate", {"version": 2, "why": "Titles"})
    assert titles(runtime) == ["Approve Globex, 5"]


def test_a_fault_in_a_title_is_an_error_but_not_one_in_a_name():
    assert len(read_document(*process_file("a", user_task("a", title="Pay ${a b}"))).errors) == 1
    assert read_document(*process_file("a", user_task("a", "Pay ${a b}"))).errors == []
