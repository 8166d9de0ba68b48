"""A batch that is under way during an upgrade goes on with the arguments that format 1 stored."""

from uuid import uuid4

from cases.clock import now
from cases.models import Batch
from cases.operations import batches
from tests.support.diagrams import process, user_task


def run_stored(case, action, arguments):
    batch = Batch.objects.create(
        id=uuid4(), action=action, arguments=arguments, by="ada", why="Before the upgrade", created_at=now()
    )
    batch.items.create(case=case)
    batches.run_batch.run(str(batch.id))
    assert list(batch.items.values_list("status", "detail")) == [("done", "")]


def test_a_stored_skip_finds_its_node_and_sets_its_variables(runtime):
    runtime.publish(process("review", user_task("check"), user_task("after")))
    case = runtime.start("review")
    node = runtime.case(case)["waits"][0]["node"]
    run_stored(case, "skip", b'{"variables":{"$$rate":1.5},"result":null,"node":%d}' % node)
    assert (runtime.case(case)["waiting"], runtime.case(case)["variables"]) == (["after"], {"$rate": 1.5})
    assert runtime.get(f"cases/{case}/links")["results"][-1]["input"]["why"] == "Before the upgrade"
    assert runtime.replays(case)


def test_a_stored_migration_moves_to_its_version_by_its_mapping(runtime):
    runtime.publish(process("review", user_task("check")))
    case = runtime.start("review")
    runtime.publish(process("review", user_task("look")))
    runtime.publish(process("review", user_task("later")))
    run_stored(case, "migrate", b'{"version":2,"mapping":{"check":"look"}}')
    assert (runtime.case(case)["version"], runtime.case(case)["waiting"]) == (2, ["look"])


def test_a_new_batch_stores_its_arguments_in_the_same_way(runtime):
    runtime.publish(process("review", user_task("check")))
    order = {"action": "migrate", "cases": [runtime.start("review")], "why": "Newer"}
    runtime.post("batches", order | {"version": 2, "mapping": {"check": "look"}}, expect=202)
    assert bytes(Batch.objects.get().arguments) == b'{"version":2,"mapping":{"check":"look"}}'
