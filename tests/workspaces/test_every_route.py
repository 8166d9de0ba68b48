"""Every route and websocket, as every role of the wrong workspace, against the real ids of another.

The routes come from the OpenAPI schema and the tables from Django's registry, so a new one is tried unasked.
All that finance has made holds MARK in its name or content.
"""

import ast
import re
from functools import cache
from pathlib import Path
from uuid import uuid4

import pytest
from asgiref.sync import async_to_sync, sync_to_async
from asgiref.testing import ApplicationCommunicator
from channels.routing import URLRouter
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connections, transaction
from drf_spectacular.generators import SchemaGenerator
from rest_framework.test import APIClient

from audit.evaluations.models import Evaluation
from audit.routing import websockets
from cases.inbound import deliveries
from cases.models import Job
from kirto.accounts import notices, sign_off, tokens
from kirto.accounts.models import ApiToken
from kirto.api.policy import ROLES
from kirto.engine.agent.inbound import Inbound
from kirto.gate.models import VirtualKey
from kirto.workspaces import NoWorkspace, within
from kirto.workspaces.rows import Scoped
from modeler.models import Draft, SavedScenario, Version
from modeler.proposals.evidence import read_summary
from modeler.proposals.proposing import submit
from modeler.publishing import publish
from modeler.shares import lifecycle
from tests.support.bpmn import each, flows
from tests.support.diagrams import connection, service
from tests.support.dmn import MINIMAL
from tests.support.inbox import process_file, user_task
from tests.support.mplp import CONTEXT, plan_of
from tests.support.trail import put_on_trail
from tests.test_roles import connects

MARK = "tangerine"
ROOT = Path(__file__).parents[2]
# These reach the most routes.
WIDEST = ("modeler", "operator", "manager")
OUTSIDERS = [role for role in ROLES if role != "admin"]

# The tables that no workspace owns, each with the reason that this is safe.
SHARED = {
    "accounts.Workspace": "the list itself",
    "accounts.User accounts.SignInLink accounts.SignInAttempt sessions.Session": "accounts span workspaces",
    "scim.Person scim.DirectoryGroup scim.Member": "the provider's directory spans workspaces",
    "passkeys.Passkey passkeys.Holder passkeys.SpentChallenge": "they belong to an account, or to a sign-in",
    "ledger.Chain ledger.StoredLink": "reached only through a case, a trail entry or a workspace's own chain",
    "receipts.Receipt": "reached only by a digest of the user, the workspace and a random name",
    "files.Blob": "reached only through its custody",
    "modeler.Source": "reached only by the hash in a version or a record",
    "gate.Spending gate.Tally gate.PeerTask": "kept by a key's holder, whose name includes its workspace",
    "gate.Share gate.SpentPermit": "digests and random ids, which no route shows",
    "ledger.Installation auth.Permission auth.Group contenttypes.ContentType": "nobody's data",
}
# The modules that may look past the current workspace.
SPANNING = {
    "audit/checkpoints.py": "verifies the whole database",
    "audit/daily_checkpoints/making.py": "one checkpoint for the whole database",
    "audit/evidence/stored.py": "a call through an offered connection",
    "cases/api/external_workers.py": "tells another workspace's job from a settled one",
    "cases/inbox/task_lists.py": "one inbox for all of a person's workspaces",
    "cases/suspension.py kirto_web/metrics.py": "totals for the installation",
    "kirto/accounts/directory.py kirto/accounts/oidc.py": "the identity provider's groups map to any",
    "kirto/accounts/scim/standing.py": "whether any workspace maps a directory group",
    "kirto/accounts/entering.py kirto/accounts/tokens.py kirto_web/boot.py": "finds the workspace to enter",
    "kirto/files/custody.py": "bytes go when no workspace has custody of them",
    "kirto/gate/identity/callers.py": "a key says which workspace it is of",
    "kirto/gate/rule_files/in_force.py": "one Gate process applies every workspace's rules",
    "kirto/gate/trail/reading.py": "the whole trail, for an admin",
    "kirto/gate/trail/sweeping.py": "housekeeping for the installation",
    "modeler/pinning.py": "what other workspaces offer",
}


def test_every_table_is_scoped_or_known_to_be_shared():
    unscoped = {model._meta.label for model in apps.get_models() if not issubclass(model, Scoped)}
    assert unscoped == {label for labels in SHARED for label in labels.split()}


def test_a_query_fails_outside_a_workspace():
    for model in (model for model in apps.get_models() if issubclass(model, Scoped)):
        with within(None), pytest.raises(NoWorkspace):
            model.objects.all()


def test_only_the_listed_modules_look_past_their_workspace():
    def spans(path):
        used = (node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Attribute))
        managers = ("everywhere", "_default_manager", "_base_manager")
        return any(
            node.attr in managers and re.match("[A-Z]|table|model", ast.unparse(node.value)) for node in used
        )

    packages = ("kirto", "kirto_web", "audit", "cases", "modeler")
    sources = (
        path for each in packages for path in (ROOT / each).rglob("*.py") if "migrations" not in path.parts
    )
    found = {path.relative_to(ROOT).as_posix() for path in sources if spans(path)}
    assert found == {path for paths in SPANNING for path in paths.split()}


@cache
def routes():
    """The fields of each route's JSON body."""
    schema = SchemaGenerator().get_schema(public=True)

    def fields(operation):
        body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
        name = body.get("schema", {}).get("$ref", "").rpartition("/")[2]
        return schema["components"]["schemas"].get(name, {}).get("properties", {})

    return {
        (method.upper(), path.removeprefix("/api/v1/")): fields(operation)
        for path, operations in schema["paths"].items()
        for method, operation in operations.items()
    }


@pytest.fixture
def things(runtime, finance, hr):
    """Finance's ids, by a route's first part and the parameter's name."""
    ways = flows(f"split > {MARK}_job > end", f"split > {MARK}_broken > end")
    steps = (
        user_task(f"{MARK}_task", assignee=MARK),
        service(f"{MARK}_job", f"worker:{MARK}"),
        user_task(f"{MARK}_broken", assignee="=x"),
    )
    finance.publish(
        process_file(f"split > {MARK}_task", each("parallelGateway", "split"), *steps, ways, key=MARK),
        connection(MARK, "http://127.0.0.1:9"),
        (f"{MARK}.gate.yaml", b"budgets: [{calls: 5, per: day}]"),
        (f"{MARK}.dmn", MINIMAL.replace("DECISION", MARK).encode()),
    )
    owner, deputy = finance.person(MARK, "operator", [MARK]), finance.person(f"{MARK}2")
    case = owner.start(MARK, business_key=MARK, salary=MARK)
    task = owner.tasks("view=open")[0]["id"]
    runtime.client.force_authenticate(owner.user)
    file = runtime.client.post(
        f"/api/v1/tasks/{task}/files", {"file": SimpleUploadedFile(MARK, b"x")}, "multipart"
    )
    plan = {
        "context": CONTEXT | {"title": MARK},
        "plan": plan_of(a="dba"),
        "bindings": {"roles": {"dba": {"users": [MARK]}}},
    }
    finance.request("PUT", "plans/bindings", {"bindings": plan["bindings"]})
    finance.request("PUT", f"secrets/{MARK}", {"value": MARK})
    finance.request("PUT", f"env/{MARK}", {"value": MARK})
    finance.request(
        "PUT", f"users/{MARK}/absence", {"deputy": deputy.user.username, "ends": "2999-01-01T00:00:00Z"}
    )
    finance.post("holds", {"kind": "connection", "key": MARK, "why": MARK})
    finance.post("gate/keys", {"name": MARK})
    view = {"list": "reports", "name": MARK, "query": "", "group": MARK}
    with within("finance"):
        tokens.issue(owner.user, MARK)
        version = Version.objects.get(kind="process")
        hook = Inbound(name=MARK, type="webhook", message=MARK)
        scenario = SavedScenario.objects.create(draft=version.draft, name=MARK, text=f"start: {MARK}")
        ids = {
            "backtests id": finance.post(f"models/{version.draft_id}/backtests")["id"],
            "batches id": finance.post("batches", {"action": "resume", "cases": [case], "why": MARK})["id"],
            "evaluations id": Evaluation.objects.create(
                **dict.fromkeys(("definition", "element", "agent"), MARK),
                **dict.fromkeys(("created_at", "looked_at"), version.deployment.created_at),
                shadow=False,
                token_cap=1,
            ).id,
            "gate/keys id": VirtualKey.objects.get().id,
            "gate/trail id": put_on_trail(key=MARK, workspace="finance"),
            "incidents id": finance.get("incidents")["results"][0]["id"],
            "inbound/deliveries id": deliveries.keep(hook, uuid4(), body=MARK.encode(), summary=MARK)[0],
            "jobs id": Job.objects.get().id,
            "messages id": finance.post("messages", {"name": MARK})["id"],
            "offers id": finance.post("offers", {"kind": "process", "key": MARK, "to": "default"})["id"],
            "plans id": finance.post("plans", plan)["id"],
            "subscriptions id": finance.post("subscriptions", {"url": f"http://127.0.0.1:9/{MARK}"})["id"],
            "views id": finance.post("views", view, user=owner.user)["id"],
            "tokens id": ApiToken.objects.get().id,
            "models id": version.draft_id,
            "cases id": case,
            "tasks id": task,
            "case": case,
            "hash": version.source_id,
            "sha256": file.json()["sha256"],
            "scenario": scenario.id,
            "node": 1,
            "checkpoints name": "latest",
            "cases name": "trace.json",
            **dict.fromkeys(("key", "username", "groups name", "secrets name", "env name"), MARK),
        }
        assert Draft.objects.count() == 4
        filename, content = version.draft.file
        share = publish([(filename, content + b"\n")], None, share=1).share
        lifecycle.withdraw(share, owner.user, MARK)
        ids |= dict.fromkeys(("shares id", "insights id"), share.id)
        sign_off.change(None, True)
        proposal = submit([connection(MARK, "http://127.0.0.1:10")], owner.user, MARK)
        sign_off.change(None, False)
        ids |= {
            "proposals id": proposal.id,
            "proposals hash": read_summary(proposal.summary).files[0].hash,
            "workspaces name": "finance",
        }
    runtime.work()
    return ids


def address(route, things):
    def real(parameter):
        start = route.partition("/{")[0]
        return str(things[name if (name := f"{start} {parameter[1]}") in things else parameter[1]])

    return re.sub(r"\{(\w+)\}", real, route)


def body_for(route, things):
    """Enough to pass each route's validation, and aimed at finance wherever a body can name something."""
    case, text = (
        things["cases id"],
        dict.fromkeys(("why", "text", "name", "lease", "item", "content", "comment"), "x"),
    )
    exact = {
        "cases": {"definition": MARK},
        "messages": {"name": MARK},
        "signals": {"name": MARK},
        "batches": {"action": "cancel", "cases": [case], "why": "x"},
        "jobs/{id}/complete": {},
        "tasks/{id}/complete": {},
        "tasks/review": {"tasks": [things["tasks id"]]},
        "tasks/complete": {"tasks": [things["tasks id"]]},
        "users/{username}/tasks": {},
        "offers": {"kind": "process", "key": MARK, "to": "default"},
    }
    return exact.get(
        route,
        text
        | {
            "definition": MARK,
            "topics": [MARK],
            "cases": [case],
            "assignee": MARK,
            "user": MARK,
            "members": [MARK],
        }
        | {"kind": "connection", "key": MARK, "to": "end", "happened": True, "held": True, "variables": {}}
        | {
            "revision": 1,
            "transition": "terminate",
            "operation": "delete",
            "path": ["salary"],
            "seq": 1,
            "value": "x",
        }
        | {"deputy": MARK, "ends": "2999-01-01T00:00:00Z", "origin": "https://x.example", "hop": "model"},
    )


def ask(client, method, route, things, **headers):
    with transaction.atomic():
        needed = {"origins": "?origin=https://x.example", "diagram": f"?model=process:{MARK}"}
        query = needed.get(route.rpartition("/")[2], "")
        path, body = f"/api/v1/{address(route, things)}{query}", body_for(route, things)
        body = {name: value for name, value in body.items() if name in routes().get((method, route), ())}
        reply = getattr(client, method.lower())(path, None if method == "GET" else body, headers=headers)
        content, after = (
            b"".join(reply).decode(errors="replace"),
            rows_of_finance() if method != "GET" else None,
        )
        transaction.set_rollback(True)
    return reply.status_code, content, after


@cache
def queries_of_finance():
    """They run after every request, and building them takes longer than running them."""
    tables = (model for model in apps.get_models() if issubclass(model, Scoped))
    rows = [table.everywhere.filter(workspace="finance") for table in tables]
    rows.append(apps.get_model("ledger.Chain").objects.exclude(id="administration.hr"))
    return [each.order_by("pk").values().query.sql_with_params() for each in rows]


def rows_of_finance():
    with connections["default"].cursor() as cursor:
        return [cursor.execute(*query).fetchall() for query in queries_of_finance()]


def client_in(department, role, session=False):
    user, client = department.person(f"{role}{uuid4().hex}", role).user, APIClient()
    with within(department.name):
        client.force_login(user) if session else client.credentials(
            HTTP_AUTHORIZATION=f"Bearer {tokens.issue(user)}"
        )
    return client


def has_no_owner(route):
    """Each workspace has its own secret and group of a name, and insights of a key that may be empty."""
    return "{" not in route or route.startswith(("secrets", "groups", "insights"))


@pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume")
@pytest.mark.parametrize(
    "role",
    [pytest.param(role, marks=() if role in WIDEST else pytest.mark.long) for role in OUTSIDERS],
)
def test_no_route_shows_or_changes_anything_of_another_workspace(things, hr, role):
    by_token = client_in(hr, role)
    by_session = by_token if role == "integration" else client_in(hr, role, session=True)
    before, wrong = rows_of_finance(), []
    for method, route in routes():
        status, content, after = ask(by_token, method, route, things)
        refused_by_role = status == 403 and "needs the role" in content
        # A refusal may repeat the name that was asked for.
        told = content if status < 300 and not (route.startswith("insights/") or method != "GET") else ""
        if (
            MARK in told
            or (status < 300 and str(things["cases id"]) in content)
            or after not in (None, before)
        ):
            wrong.append(f"{method} {route}: {status} shows or changes something")
        if status >= 500 or not (has_no_owner(route) or status == 404 or refused_by_role):
            wrong.append(f"{method} {route}: {status} {content[:200]}")
        for client in (
            () if route.startswith("session") and "password" not in route else (by_token, by_session)
        ):
            if (status := ask(client, "GET", route, things, Kirto_Workspace="finance")[0]) != 404:
                wrong.append(f"{method} {route}, naming the workspace: {status}")
    assert wrong == []


@pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume")
def test_the_same_ids_are_real_for_finance(things, finance):
    admin, lists = client_in(finance, "admin"), 0
    # The case is no plan, and its back-test has nothing to show.
    absent = re.compile(r"checkpoints/|cases/\{id\}/mplp|session/oidc|backtests/\{id\}/cases/")
    for method, route in routes():
        status, content, _ = ask(admin, method, route, things)
        assert status != 404 or absent.match(route) or route == "demo/people", (method, route, content)
        lists += method == "GET" and "{" not in route and MARK in content
    assert lists >= 20


def test_every_route_refuses_a_field_that_it_does_not_read(things, finance):
    admin, wrong, suggested = client_in(finance, "admin", session=True), [], 0
    admin.credentials(HTTP_KIRTO_WORKSPACE="finance")
    for (method, route), fields in routes().items():
        near = max(fields, key=len, default="")
        for name in () if method == "GET" else ("maximumAmount", f"{near}s"):
            with transaction.atomic():
                send, path = getattr(admin, method.lower()), f"/api/v1/{address(route, things)}"
                if (reply := send(path, {name: 1})).status_code == 415:
                    reply = send(path, {name: 1}, "multipart")
                transaction.set_rollback(True)
            said = reply.content.decode()
            suggested += f"did you mean '{near}'?" in said
            if (
                reply.status_code != 400 or f"{name}: There is no such field" not in said
            ) and route != "demo/people":
                wrong.append(f"{method} {route}: {reply.status_code} {said[:200]}")
    assert not wrong, "\n".join(wrong)
    assert suggested >= 50


@async_to_sync
async def heard(token, announce):
    scope = {"type": "websocket", "path": "/ws/updates", "query_string": b"", "subprotocols": []}
    socket = ApplicationCommunicator(
        URLRouter(websockets), scope | {"headers": [(b"authorization", token.encode())]}
    )
    await socket.send_input({"type": "websocket.connect"})
    assert (await socket.receive_output(30))["type"] == "websocket.accept"
    await sync_to_async(announce)()
    first = await socket.receive_output(30)
    await socket.send_input({"type": "websocket.disconnect", "code": 1000})
    await socket.wait(30)
    return first["text"]


@pytest.mark.django_db(transaction=True)
def test_no_websocket_tells_of_another_workspace(things, finance, hr):
    def token_in(department, role):
        return client_in(department, role)._credentials["HTTP_AUTHORIZATION"]

    stream = f"ws/cases/{things['cases id']}"
    assert {str(route.pattern) for route in websockets} == {"ws/cases/<uuid:id>", "ws/updates", ""}
    assert connects(stream, authorization=token_in(finance, "auditor"))
    for role in OUTSIDERS:
        sent = {"authorization": token_in(hr, role)}
        assert not connects(stream, **sent)
        assert not any(
            connects(path, **sent, **{"kirto-workspace": "finance"}) for path in (stream, "ws/updates")
        )

    def announce():
        for topic in ("cases", "tasks"):
            notices.announce_now(topic, "finance")
        notices.announce_now("models", "hr")

    assert heard(token_in(hr, "operator"), announce) == '{"topic":"models"}'
