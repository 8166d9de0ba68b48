"""Walks every route and websocket as every role and as nobody. A route with no rule fails here."""

import re
from functools import cache
from uuid import uuid4

import pytest
from asgiref.sync import async_to_sync
from asgiref.testing import ApplicationCommunicator
from channels.routing import URLRouter
from django.db import transaction
from django.urls import URLResolver, get_resolver
from rest_framework.test import APIClient

from audit.routing import websockets
from cases.models import Task
from cases.stepping.new_case import start_case
from kirto.accounts import workspaces
from kirto.api.permission import PUBLIC, HasAbility
from kirto.api.policy import ROLES, Ability
from kirto.workspaces import within
from modeler.publishing import publish
from tests.support.inbox import process_file, user_task

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")

# What answers without a sign-in; /metrics has a token of its own. Opening anything else takes a line here.
PAGES = {"api/schema", "api/docs", "healthz", "readyz", "metrics", ".well-known/jwks.json"}
# SCIM has a token of its own too, and no role opens it.
PAGES |= {"scim/v2/<path:path>"}
# A webhook takes only what is signed with its secret.
PAGES |= {r"^(?:w/(?P<workspace>[^/]+)/)?hooks/(?P<name>[^/]+)/?$"}
# A public start form is open to all, and a task's link is its own proof.
PAGES |= {
    f"api/public/<str:workspace>/{route}"
    for route in ("forms/<str:key>", "forms/<str:key>/files", "task", "task/files", "task/files/<str:sha256>")
}
SIGN_IN = {"GET session", "POST session", "DELETE session", "GET session/oidc", "GET session/oidc/callback"}
# Signing in with a passkey, and enrolling the first one while a sign-in waits for it.
SIGN_IN |= {
    f"POST session/{step}{part}" for step in ("passkey", "first-passkey") for part in ("", "/options")
}
# A person's own passkeys. They refuse every API token, so they are asked from a browser.
OWN_PASSKEYS = {
    *("GET passkeys", "POST passkeys", "POST passkeys/options", "POST passkeys/proof-options"),
    *("POST passkeys/remove", "PUT passkeys/second-factor"),
}
# An auditor may ask for these although they are no GET: they store nothing, or touch only their own sign-in.
AUDITOR_MAY_ALSO = {
    *("PUT session/password", "POST tokens", "DELETE tokens/<int:id>"),
    "POST mcp",
    *("PATCH notices/settings", "POST notices/test"),
    *("POST cases/<uuid:id>/replay", "POST gate/try", "POST connections/openapi", "POST calendars/try"),
    *("POST views", "DELETE views/<int:id>", "PATCH views/<int:id>/following"),
    *OWN_PASSKEYS,
}
# The people to whom the caller may hand a task are no reading, and other workspaces are not the auditor's.
AUDITOR_MAY_NOT = {"GET tasks/<uuid:id>/reassign", "GET workspaces"}
# A subscriber's address may hold a token. The administration record has its origin.
AUDITOR_MAY_NOT |= {f"GET subscriptions{part}" for part in ("", "/<uuid:id>", "/<uuid:id>/deliveries")}
# The parts of the API that are closed to a participant altogether.
NOT_FOR_PARTICIPANTS = re.compile(
    r"users(?!.*/absence)|workspaces|offers|groups|secrets|env|shares|administration|deployments|proposals|models|connect|agents|incidents|batches|holds|jobs"
    r"|calendars|inbound|subscriptions|messages|signals|migrations|checkpoint|scorecards|evaluations|recall|backtests|gate/(?!.*/verdict)|insights(?!.*/elements)"
)


def walk(patterns, prefix=""):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from walk(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern), pattern.callback


@cache
def operations():
    """Each method that a view under /api/v1 answers, as (method, route, view class)."""
    return [
        (method, route.removeprefix("api/v1/"), view.cls)
        for route, view in walk(get_resolver().url_patterns)
        if route.startswith("api/v1/")
        for method in METHODS
        if hasattr(view.cls, method.lower())
    ]


def admitted_by(view, method):
    ability = view.abilities[method]
    return {PUBLIC} if ability == PUBLIC else ability.roles


def where(role):
    return {f"{method} {route}" for method, route, view in operations() if role in admitted_by(view, method)}


def address(route, id):
    samples = {"uuid": str(id), "int": "999999"}
    return re.sub(r"<(\w+):\w+>", lambda match: samples.get(match[1], "sample"), route)


def ask(client, method, route, id):
    with transaction.atomic():
        reply = client.generic(method, f"/api/v1/{address(route, id)}", "{}", "application/json")
        transaction.set_rollback(True)
    return reply


def test_every_route_has_a_rule():
    elsewhere = {route for route, _ in walk(get_resolver().url_patterns) if not route.startswith("api/v1/")}
    (browser_pages,) = elsewhere - PAGES
    assert not re.match(browser_pages, "api/v1/anything")
    for method, route, view in operations():
        assert HasAbility in view.permission_classes, f"{route} does not check roles"
        rule = getattr(view, "abilities", {}).get(method)
        assert rule == PUBLIC or isinstance(rule, Ability), f"{method} {route} has no rule"
    assert where("public") == SIGN_IN


def test_an_auditor_reads_everything_and_changes_nothing():
    reads = {f"GET {route}" for method, route, _ in operations() if method == "GET"} - SIGN_IN
    assert reads - where("auditor") == AUDITOR_MAY_NOT
    assert where("auditor") - reads <= AUDITOR_MAY_ALSO


def test_an_integration_starts_cases_sends_messages_leases_jobs_and_reads_cases_and_nothing_else():
    changes = {each for each in where("integration") if not each.startswith("GET")}
    jobs = {f"POST jobs/<uuid:id>/{verb}" for verb in ("extend", "complete", "fail")} | {"POST jobs/lease"}
    assert changes == {
        "POST cases",
        "POST files",
        "POST mcp",
        "POST messages",
        "POST signals",
        "POST cases/<uuid:id>/replay",
        *jobs,
    }
    reads = {each.split()[1] for each in where("integration") - changes}
    assert all(
        re.match(r"cases|events|messages/|plans/<|insights/.*/elements|gate/.*/verdict", each)
        for each in reads
    )


def test_a_participant_reaches_no_design_operating_or_admin_route():
    assert [each for each in where("participant") if NOT_FOR_PARTICIPANTS.match(each.split()[1])] == []


@pytest.mark.parametrize("role", [None, *ROLES])
def test_every_route_answers_as_its_rule_says(client_of, role):
    workspaces.add("hr", None)
    with within("hr"):
        client = client_of("sample", role) if role else APIClient()
    browser, wrong = APIClient(), []
    if role:
        browser.force_login(client.user)
    for method, route, view in operations():
        asking = browser if f"{method} {route}" in OWN_PASSKEYS else client
        rule, status = admitted_by(view, method), ask(asking, method, route, uuid4()).status_code
        if PUBLIC in rule or role == "admin" or role in rule:
            right = status not in (401, 403) and status < 500
        else:
            right = status == (403 if role else 401)
        wrong += [] if right else [f"{method} {route}: {status}"]
    assert wrong == []


@pytest.fixture
def case(db):
    publish([process_file("a", user_task("a", assignee="ann"))], None)
    return start_case("p", {"salary": "confidential"}, "ann")


@pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume")
def test_no_route_shows_or_changes_another_persons_case_for_a_participant(client_of, case):
    eve, ids = client_of("eve", "participant"), {"cases": case, "tasks": Task.objects.get().id}
    wrong = []
    for method, route, _ in operations():
        id = ids.get(route.partition("/<uuid:")[0]) if "/<uuid:" in route else None
        reply = ask(eve, method, route, id or uuid4())
        content = b"".join(reply)
        if (id and reply.status_code not in (403, 404)) or (not id and str(case).encode() in content):
            wrong.append(f"{method} {route}: {reply.status_code}")
    assert wrong == []


@async_to_sync
async def connects(path, **headers):
    fields = [(name.encode(), value.encode()) for name, value in {"host": "kirto.test", **headers}.items()]
    scope = {
        "type": "websocket",
        "path": f"/{path}",
        "query_string": b"",
        "headers": fields,
        "subprotocols": [],
    }
    socket = ApplicationCommunicator(URLRouter(websockets), scope)
    await socket.send_input({"type": "websocket.connect"})
    answer = await socket.receive_output(30)
    await socket.send_input({"type": "websocket.disconnect", "code": 1000})
    await socket.wait(30)
    return answer["type"] == "websocket.accept"


@pytest.mark.django_db(transaction=True)
def test_every_websocket_knows_who_listens(client_of, case):
    tokens = {name: client_of(name, name)._credentials["HTTP_AUTHORIZATION"] for name in ROLES}
    browser = APIClient()
    browser.force_login(client_of("ann", "participant").user)
    cookie = f"sessionid={browser.cookies['sessionid'].value}"
    callers = {
        **{role: {"authorization": token} for role, token in tokens.items()},
        "starter": {"cookie": cookie, "origin": "http://kirto.test"},
        "another site": {"cookie": cookie, "origin": "http://elsewhere.test"},
        "wrong token": {"authorization": "Bearer kirto_wrong"},
        "nobody": {},
    }
    admitted = {
        str(route.pattern): {
            who for who, sent in callers.items() if connects(address(str(route.pattern), case), **sent)
        }
        for route in websockets
    }
    assert admitted == {
        "ws/cases/<uuid:id>": {*ROLES, "starter"} - {"participant", "manager", "integration"},
        "ws/updates": {*ROLES, "starter"} - {"integration"},
        "": set(),
    }
