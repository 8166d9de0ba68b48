"""A write that a browser sends again under the same name."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from cases.models import Batch
from kirto.accounts.people import add_user
from kirto_web.receipts.models import Receipt
from kirto_web.receipts.sweeps import forget_old_receipts
from tests.audit.test_erasure import tables_holding
from tests.support.diagrams import process, user_task


def browser_of(user, **headers):
    client = Client()
    client.force_login(user)
    return lambda path, body, name="one": client.post(
        f"/api/v1/{path}", body, "application/json", headers={"Kirto-Write": name, **headers}
    )


@pytest.fixture
def case(runtime):
    runtime.publish(process("p", user_task("check")))
    return runtime.start("p", customer="Quillon Private")


def test_a_repeat_gets_the_first_reply_and_only_its_own_user_does(runtime, case):
    post, order = browser_of(runtime.admin), {"action": "suspend", "cases": [case], "why": "Wait"}
    assert post("batches", {}).status_code == 400
    first, again = post("batches", order), post("batches", order)
    assert (again.status_code, again.json(), Batch.objects.count()) == (202, first.json(), 1)
    assert browser_of(add_user("pat", ["participant"], []))("batches", order).status_code == 403
    assert post("batches", order, "two").json()["id"] != first.json()["id"]


def test_a_write_with_no_outcome_is_not_done_again(runtime, case):
    post, order = browser_of(runtime.admin), {"action": "suspend", "cases": [case], "why": "Wait"}
    post("batches", order)
    Receipt.objects.update(status=None)
    assert post("batches", order).headers["Retry-After"] == "1"
    Receipt.objects.update(received_at=timezone.now() - timedelta(days=2))
    assert "may have taken effect" in post("batches", order).json()["detail"]
    assert Batch.objects.count() == 1
    forget_old_receipts()
    assert not Receipt.objects.exists()


def test_one_name_in_two_workspaces_is_two_writes(runtime):
    runtime.post("workspaces", {"name": "hr"}, expect=201)
    for workspace in ("default", "hr"):
        post = browser_of(runtime.admin, **{"Kirto-Workspace": workspace})
        assert (
            post(
                "users", {"username": "pat", "roles": ["participant"], "existing": workspace == "hr"}
            ).status_code
            == 201
        )
    assert Receipt.objects.count() == 2


def test_a_write_is_answered_and_done_once_if_its_outcome_cannot_be_kept(runtime, case):
    def away(execute, sql, *more):
        if sql.startswith('UPDATE "receipts_receipt"'):
            sql = "SELECT the_database_is_away"
        return execute(sql, *more)

    post, order = browser_of(runtime.admin), {"action": "suspend", "cases": [case], "why": "Wait"}
    with connection.execute_wrapper(away):
        assert post("batches", order).status_code == 202
    connection.needs_rollback = False  # In a test, every request is in one transaction.
    assert (post("batches", order).status_code, Batch.objects.count()) == (409, 1)


def test_a_reply_that_was_written_during_an_erasure_goes_when_that_commits(
    runtime, case, django_capture_on_commit_callbacks
):
    runtime.post(f"cases/{case}/cancel", {"why": "Over"})
    with django_capture_on_commit_callbacks(execute=True):
        browser_of(runtime.admin)(f"cases/{case}/erase", {"why": "Asked"})
        Receipt.objects.create(id="late", received_at=timezone.now(), status=200, reply=b"Quillon Private")
    assert tables_holding("Quillon Private") == set()


def test_a_kept_reply_is_erased_with_its_case(runtime, case):
    post = browser_of(runtime.admin)
    assert "Quillon Private" in post(f"cases/{case}/cancel", {"why": "Over"}).text
    assert "receipts_receipt" in tables_holding("Quillon Private")
    assert [post(f"cases/{case}/erase", {"why": "Asked"}).status_code for _ in range(2)] == [204, 204]
    assert tables_holding("Quillon Private") == set()
    assert "first try worked" in post(f"cases/{case}/cancel", {"why": "Over"}).json()["detail"]


@pytest.mark.parametrize(("path", "body"), [("tokens", {"name": "ci"}), ("users/pat/sign-in-link", {})])
def test_a_secret_that_is_shown_once_is_not_kept(runtime, path, body):
    add_user("pat", ["participant"], [])
    post = browser_of(runtime.admin)
    assert post(path, body).status_code < 300
    assert Receipt.objects.get().reply is None
    assert "shown only once" in post(path, body).json()["detail"]
