from datetime import timedelta

import pytest
from django.db.models import F
from rest_framework.test import APIClient
from typer.testing import CliRunner

from kirto.accounts.models import ApiToken, User
from kirto.ledger.export import read_export
from kirto.ledger.store import chains
from kirto.ledger.store.models import Chain
from kirto_web import boot
from kirto_web.cli.users import users
from modeler.publishing import publish
from tests.support.bpmn import each, model


@pytest.fixture
def admin(client_of):
    return client_of("root", "admin")


def answer_to(token):
    return APIClient().get("/api/v1/tasks", headers={"Authorization": f"Bearer {token}"}).status_code


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"username": "ROOT", "roles": ["admin"]}, "exists already"),
        ({"username": "a b", "roles": ["admin"]}, "A user name has"),
        ({"username": "ann", "roles": ["boss"]}, "boss"),
        ({"username": "ann", "roles": []}, "roles"),
        ({"username": "ann", "roles": ["admin"], "groups": ["a,b"]}, "no comma"),
        ({"username": "ann", "roles": ["admin"], "password": "password123"}, "too common"),
    ],
)
def test_a_bad_user_is_refused_with_its_cause(admin, body, cause):
    reply = admin.post("/api/v1/users", body)
    assert reply.status_code == 400 and cause in reply.json()["detail"]
    assert User.objects.count() == 1


@pytest.mark.parametrize("change", [{"roles": ["auditor"]}, {"is_active": False}])
def test_an_admin_cannot_lock_themselves_out(admin, change):
    assert admin.patch("/api/v1/users/root", change).status_code == 400


def test_a_group_is_managed_from_either_side(admin):
    admin.post("/api/v1/users", {"username": "zoë", "roles": ["participant"], "groups": ["sales/eu"]})
    assert admin.put("/api/v1/groups/finance", {"members": ["zoë", "nobody"]}).status_code == 400
    assert [group["name"] for group in admin.get("/api/v1/groups").json()["results"]] == ["sales/eu"]
    assert admin.put("/api/v1/groups/finance", {"members": ["zoë"]}).json()["members"] == ["zoë"]
    assert admin.delete("/api/v1/groups/sales/eu").status_code == 204
    assert admin.get("/api/v1/users/zoë").json()["groups"] == ["finance"]


def test_a_token_is_shown_once_and_ends_by_revocation_expiry_or_deactivation(admin, client_of):
    ann = client_of("ann", "participant")
    revoked, expiring, lasting = (
        ann.post("/api/v1/tokens", {"name": name, "days": days}).json()["token"]
        for name, days in (("revoked", None), ("expiring", 1), ("lasting", None))
    )
    assert lasting not in str(list(ApiToken.objects.values())) + ann.get("/api/v1/tokens").text
    ann.delete(f"/api/v1/tokens/{ApiToken.objects.get(name='revoked').id}")
    ApiToken.objects.update(expires=F("expires") - timedelta(days=2))
    assert [answer_to(token) for token in (revoked, expiring, lasting)] == [401, 401, 200]
    admin.patch("/api/v1/users/ann", {"is_active": False})
    assert answer_to(lasting) == 401


def test_only_an_admin_handles_the_tokens_of_others(admin, client_of):
    ann = client_of("ann", "participant")
    assert ann.post("/api/v1/tokens", {"name": "t", "user": "root"}).status_code == 403
    assert ann.delete(f"/api/v1/tokens/{admin.user.tokens.get().id}").status_code == 404
    assert {token["user"] for token in ann.get("/api/v1/tokens?all=true").json()["results"]} == {"ann"}
    assert admin.post("/api/v1/tokens", {"name": "t", "user": "ann"}).status_code == 201


def test_every_change_is_on_a_record_that_verifies_offline_and_holds_no_secret(admin):
    admin.post("/api/v1/users", {"username": "ann", "roles": ["participant"]})
    admin.patch("/api/v1/users/ann", {"roles": ["operator"], "password": "a longer phrase 42"})
    link = admin.post("/api/v1/users/ann/sign-in-link").json()["url"]
    admin.put("/api/v1/groups/finance", {})
    token = admin.post("/api/v1/tokens", {"name": "script"}).json()["token"]
    admin.put("/api/v1/secrets/pay", {"value": "hunter2hunter2"})
    admin.post("/api/v1/secrets/pay/origins", {"origin": "https://pay.example"})
    publish([("p.bpmn", model(each("startEvent", "start")))], admin.user)

    changes = admin.get("/api/v1/administration").json()["results"][::-1]
    assert [change["kind"] for change in changes if change["by"] == "root"] == [
        *("user.added", "password.set", "user.changed", "link.issued", "group.saved", "token.issued"),
        *("secret.stored", "secret.paired", "deployment.published"),
    ]
    exported = admin.get("/api/v1/administration/export").content
    assert read_export(exported).verify(chains.keyring().verifier()) is False
    assert not [s for s in ("phrase 42", "hunter2", token, link.partition("#")[2]) if s.encode() in exported]
    assert admin.get("/api/v1/administration/check").json()["verified"]


def test_an_altered_administration_record_says_so(admin):
    Chain.objects.filter(id="administration").update(seq=1)
    assert admin.get("/api/v1/administration/check").json()["verified"] is False


def test_the_command_line_adds_a_user_and_ends_with_their_token(db, monkeypatch):
    monkeypatch.setattr(boot, "prepare", lambda: None)
    run = CliRunner().invoke
    added = run(
        users, ["add", "ann", "--role", "operator", "modeler", "--group", "a", "--group", "b", "--token"]
    )
    assert answer_to(added.output.splitlines()[-1]) == 200
    assert run(users, ["list"]).output == "ann\tmodeler,operator\ta,b\tactive\n"
    code = run(users, ["link", "ann"]).output.strip().partition("#")[2]
    assert APIClient().post("/api/v1/session", {"code": code}).status_code == 200
    refused = run(users, ["add", "bob", "--role", "boss"])
    assert refused.exit_code == 2 and "The roles are admin, modeler" in refused.output
