"""A write that a browser sends again under the same name."""

from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from cases.models import Batch
from kirto.accounts.people import add_user
from kirto_web.receipts.models import Receipt
from kirto_web.receipts.sweeps import forget_old_receipts
from tests.audit.test_erasure import tables_holding
from tests.support.diagrams import process, user_task


def browser_of(user):
    client = Client()
    client.force_login(user)
    return lambda path, body, name="one": client.post(
        f"/api/v1/{path}", body, "application/json", headers={"Kirto-Write": name}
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
