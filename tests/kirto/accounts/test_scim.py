"""Provisioning, with requests in the shapes that Entra ID and Okta send."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from rest_framework.test import APIClient
from scim2_client.engines.httpx2 import SyncSCIMClient
from scim2_tester import Status, check_server

from kirto.accounts import groups, oidc, people, tokens, workspaces
from kirto.accounts.models import User
from kirto.accounts.scim.models import Member, Person
from kirto.workspaces import within
from tests.support import inbox

TOKEN = "a-token-for-the-provider"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
USER, GROUP = (f"urn:ietf:params:scim:schemas:core:2.0:{kind}" for kind in ("User", "Group"))
ENTERPRISE = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User"
PATCH = "urn:ietf:params:scim:api:messages:2.0:PatchOp"
MIA, ISSUER = "mia@example.com", "https://login.example.com"


def send(method, path, body=None, expect=200, **query):
    text = body if isinstance(body, str) else json.dumps(body)
    reply = APIClient().generic(
        method, f"/scim/v2/{path}", text, "application/scim+json", headers=BEARER, query_params=query
    )
    assert reply.status_code == expect, reply.content
    if expect != 204:
        assert reply["Content-Type"] == "application/scim+json"
        return json.loads(reply.content)
    return None


def patch(path, *operations, expect=None):
    usual = 204 if path.startswith("Groups") else 200
    return send("PATCH", path, {"schemas": [PATCH], "Operations": operations}, expect or usual)


def hire(name=MIA, expect=201, /, **more):
    return send("POST", "Users", {"schemas": [USER], "userName": name, **more}, expect).get("id")


def team(name, *ids, **more):
    body = {"schemas": [GROUP], "displayName": name, "members": [{"value": id} for id in ids], **more}
    return f"Groups/{send('POST', 'Groups', body, 201)['id']}"


def joining(id):
    return {"op": "Add", "path": "members", "value": [{"$ref": None, "value": id}]}


def found(kind, filter):
    return [each["id"] for each in send("GET", kind, filter=filter)["Resources"]]


def held(id):
    memberships = User.objects.get(pk=id).by_workspace
    return {name: (each.roles, sorted(each.groups)) for name, each in memberships.items() if each.roles}


def sign_in(sub, **claims):
    with within(None):
        return oidc.user_for({"iss": ISSUER, "sub": sub, **claims})


FINANCE = {"default": (["participant"], ["finance"])}


@pytest.fixture
def root(settings, client_of):
    settings.KIRTO_SCIM_TOKENS, settings.KIRTO_OIDC_ISSUER = ["the-token-being-replaced", TOKEN], ISSUER
    admin = client_of("root", "admin")
    admin.put("/api/v1/groups/finance", {"claim": "Finance"})
    return admin


def test_only_its_token_opens_scim_and_it_opens_nothing_else(root, settings):
    assert [each.get("/scim/v2/Users").status_code for each in (root, APIClient())] == [401, 401]
    for path in ("/api/v1/users", "/metrics"):
        assert APIClient().get(path, headers=BEARER).status_code == 401
    settings.KIRTO_SCIM_TOKENS = []
    assert send("GET", "Users", expect=404)["status"] == "404"


@pytest.mark.parametrize("token", ["short", "kirto_0123456789abcdef", "the-same-as-for-metrics"])
def test_the_server_does_not_start_with_a_weak_token(token):
    env = os.environ | {"KIRTO_SCIM_TOKEN": token, "KIRTO_METRICS_TOKEN": "the-same-as-for-metrics"}
    done = subprocess.run([sys.executable, "-c", "import kirto_web.settings"], env=env, capture_output=True)
    assert b"KIRTO_SCIM_TOKEN must" in done.stderr


def test_the_routes_load_without_the_library():
    code = "import django, sys; django.setup(); import kirto_web.urls; print('scim2_models' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_entra_adds_renames_and_groups_a_person(root):
    assert found("Users", f'userName eq "{MIA}"') == []
    id = hire(
        schemas=[USER, ENTERPRISE],
        externalId="mia",
        active=True,
        meta={"resourceType": "User"},
        name={"formatted": "Mia Example", "familyName": "Example", "givenName": "Mia"},
        roles=[],
        **{ENTERPRISE: {"department": "Finance", "manager": "7"}},
    )
    assert MIA in [each["username"] for each in root.get("/api/v1/users").json()["results"]]
    assert held(id) == {}
    patch(
        f"Users/{id}",
        {"op": "Replace", "path": "userName", "value": "Ümit@example.com"},
        {"op": "Add", "path": 'emails[type eq "work"].value', "value": "mia@corp.local"},
        {"op": "Add", "path": 'addresses[type eq "work"].locality', "value": "Exampleton"},
        {"op": "Add", "path": f"{ENTERPRISE}:manager", "value": "8"},
        {"op": "replace", "value": {"name.formatted": "Mia Sample", f"{ENTERPRISE}:department": "Tax"}},
    )
    user = User.objects.get(pk=id)
    assert (user.username, user.name, user.email) == (MIA, "Mia Sample", "mia@corp.local")
    work = 'emails[type eq "work"].value eq "mia@corp.local"'
    for filter in ('userName eq "ümit@EXAMPLE.com"', 'externalId eq "mia"', work):
        assert found("Users", filter) == [id]
    assert User.objects.get(pk=hire()).username == f"{MIA}-2"

    group = team("Finance")
    patch(group, joining(id))
    assert held(id) == FINANCE
    for member in (f'members eq "{id}"', f'members[value eq "{id}"]'):
        assert found("Groups", f'id eq "{group[7:]}" and {member}') == [group[7:]]
    (listed,) = send("GET", "Groups", excludedAttributes="members", filter='displayName eq "Finance"')[
        "Resources"
    ]
    assert "members" not in listed
    patch(group, joining(id) | {"op": "Remove"})
    assert held(id) == {}
    changes = root.get("/api/v1/administration").json()["results"]
    kinds = {each["kind"] for each in changes if each["by"] == "(identity provider)"}
    assert kinds == {"user.added", "user.changed", "scim.user.saved", "scim.group.saved"}


def test_okta_adds_replaces_and_groups_people(root):
    emails = [{"primary": True, "value": MIA, "type": "work"}]
    id = hire(
        emails=emails, displayName="Mia", locale="en-US", groups=[], password="not-for-kirto", active=True
    )
    other = hire("tom@example.com")
    assert not User.objects.get(pk=id).has_usable_password()
    send("PUT", f"Users/{id}", send("GET", f"Users/{id}") | {"displayName": "Mia Sample", "groups": []})
    assert User.objects.get(pk=id).name == "Mia Sample"
    page = send("GET", "Users", startIndex=2, count=1)
    assert (page["totalResults"], page["startIndex"], [each["id"] for each in page["Resources"]]) == (
        3,
        2,
        [id],
    )

    group = team("Accounts")
    patch(group, {"op": "add", "path": "members", "value": [{"value": id, "display": MIA}]})
    patch(group, {"op": "replace", "value": {"id": group[7:], "displayName": "Finance"}})
    assert held(id) == FINANCE
    patch(group, {"op": "remove", "path": f'members[value eq "{id}"]'}, joining(other))
    assert (held(id), held(other)) == ({}, FINANCE)
    patch(group, {"op": "replace", "path": "members", "value": [{"value": id}]})
    assert (held(id), held(other)) == (FINANCE, {})
    send("PUT", group, send("GET", group) | {"members": [{"value": other}]})
    assert (held(id), held(other)) == ({}, FINANCE)
    patch(group, {"op": "Replace", "path": "displayName", "value": "Accounts"})
    assert held(other) == {}


@pytest.mark.parametrize(
    "operation",
    [
        {"op": "Replace", "path": "active", "value": "False"},
        {"op": "Add", "path": "active", "value": "False"},
        {"op": "replace", "value": {"active": False}},
        {"op": "Replace", "value": {"active": "False"}},
        None,
    ],
)
def test_a_leaver_loses_session_token_and_task(root, runtime, operation):
    id, colleague = hire(), inbox.Person(runtime, "tom", groups=["finance"])
    team("Finance", id)
    runtime.publish(inbox.process_file("check", inbox.user_task("check", candidateGroups="finance")))
    runtime.start("p")
    user, browser, program = User.objects.get(pk=id), APIClient(), APIClient()
    browser.force_login(user)
    program.credentials(HTTP_AUTHORIZATION=f"Bearer {tokens.issue(user)}")
    task = f"/api/v1/tasks/{colleague.task()}"
    assert browser.post(f"{task}/claim").status_code == 200
    assert program.get(task).json()["assignee"] == MIA

    patch(f"Users/{id}", operation) if operation else send("DELETE", f"Users/{id}", expect=204)
    runtime.wait(3, seconds=30)

    assert not User.objects.get(pk=id).is_active
    assert root.get(task).json()["assignee"] is None
    if operation:
        patch(f"Users/{id}", {"op": "Replace", "path": "active", "value": "True"})
    else:
        send("GET", f"Users/{id}", expect=404)
        assert hire() == id
    assert (User.objects.get(pk=id).is_active, held(id)) == (True, FINANCE if operation else {})
    assert [each.get("/api/v1/tasks").status_code for each in (browser, program)] == [401, 401]


def test_a_newcomer_with_a_leavers_name_gets_an_account_of_their_own(root):
    send("DELETE", f"Users/{(leaver := hire(externalId='1'))}", expect=204)
    newcomer = hire(externalId="2")
    assert newcomer != leaver
    assert sign_in("s-2", preferred_username=MIA, groups=["Finance"]).pk == int(newcomer)


def test_a_mapping_takes_effect_at_once_in_its_workspace(root):
    workspaces.add("hr", None)
    group = team("People", id := hire(), externalId="g-1")
    with within("hr"):
        groups.save_group("staff", root.user, claim="g-1")
        assert held(id) == {"hr": (["participant"], ["staff"])}
        groups.save_group("staff", root.user, roles=["operator"])
        assert held(id) == {"hr": (["operator", "participant"], ["staff"])}
        groups.remove_group("staff", root.user)
        assert held(id) == {}
    groups.save_group("finance", root.user, claim="People")
    assert held(id) == FINANCE
    send("DELETE", group, expect=204)
    assert held(id) == {}


def test_a_local_account_keeps_its_roles_and_can_be_deactivated(root):
    people.add_user("Lee", ["operator"], name="Lee Local")
    robot = people.add_user("robot", ["integration"])
    (id,) = found("Users", 'userName eq "lee"')
    hire("LEE", 409)
    group = team("Everyone", id)
    patch(f"Users/{id}", {"op": "replace", "value": {"active": False, "externalId": "7"}})
    user = User.objects.get(pk=id)
    assert (user.is_active, user.roles, user.name) == (False, ["operator"], "Lee Local")
    assert found("Users", 'userName eq "robot"') == []
    send("DELETE", f"Users/{robot.pk}", expect=404)
    patch(group, joining(str(robot.pk)), expect=400)


def test_a_manager_cannot_demote_a_local_admin_by_mapping_a_group(root):
    second, manager = people.add_user("second", ["admin"]), people.add_user("max", ["manager"])
    team("Everyone", str(second.pk))
    groups.save_group("finance", manager, claim="Everyone")
    assert User.objects.get(pk=second.pk).is_admin


def test_the_last_admin_stays(root):
    id, off = str(root.user.pk), {"op": "replace", "value": {"active": False}}
    assert "no active admin" in patch(f"Users/{id}", off, expect=409)["detail"]
    send("DELETE", f"Users/{id}", expect=409)
    patch(team("Finance"), joining(id), expect=409)
    assert root.get("/api/v1/workspaces").status_code == 200
    people.add_user("second", ["admin"])
    assert patch(f"Users/{id}", off)["active"] is False


@pytest.mark.parametrize(
    "claims",
    [{"sub": "x-1"}, {"sub": "x-1", "hasgroups": True}, {"sub": "s-1", "preferred_username": MIA.upper()}],
)
def test_a_provisioned_person_signs_in_without_a_groups_claim(root, claims):
    team("Finance", id := hire(externalId="x-1", displayName="Mia"))
    user = sign_in(**claims)
    assert (str(user.pk), user.name, held(id)) == (id, "Mia", FINANCE)
    with pytest.raises(people.Refused):
        sign_in("another", preferred_username=MIA, groups=["Finance"])
    patch(f"Users/{id}", {"op": "replace", "value": {"active": False}})
    with pytest.raises(oidc.NotAdmitted):
        sign_in(**claims, groups=["Finance"])


def test_a_leaver_who_never_signed_in_gets_no_new_account(root):
    send("DELETE", f"Users/{hire(externalId='x-1')}", expect=204)
    with pytest.raises(oidc.NotAdmitted):
        sign_in("x-1", preferred_username="another", groups=["Finance"])


def test_a_sign_in_never_takes_a_local_account_or_one_with_a_password(root):
    team("Finance", str(people.add_user("lee", ["operator"]).pk), id := hire())
    people.change_user(User.objects.get(pk=id), None, password="a long password")
    for name in ("lee", MIA):
        with pytest.raises(people.Refused):
            sign_in("s-1", preferred_username=name, groups=["Finance"])


def test_someone_who_signed_in_first_is_known_by_their_subject(root):
    user = sign_in("x-1", preferred_username="mia", groups=["Finance"])
    assert (hire(externalId="x-1"), held(user.pk)) == (str(user.pk), FINANCE)


def test_bad_input_gets_a_scim_error_and_changes_nothing(root):
    user, group = f"Users/{(id := hire())}", team("Finance")
    before = send("GET", "Users"), send("GET", "Groups")
    for body in ("", "[]", "{", '{"userName": "\\ud800"}', '{"a":' * 5000, '{"a":' * 50 + "1" + "}" * 50, {}):
        for method, path in (("POST", "Users"), ("POST", "Groups"), ("PUT", user), ("PATCH", group)):
            assert send(method, path, body, 400)["scimType"]
    for more in ({"userName": " "}, {"userName": "a\0"}, {"externalId": "x" * 301}, {"active": "perhaps"}):
        hire("tom", 400, **more)
    for filter in (
        "userName",
        'title eq "x"',
        'userName co "m"',
        'userName eq "\\u0000"',
        "id eq 1",
        "(" * 900,
    ):
        assert send("GET", "Users", expect=400, filter=filter)["scimType"] == "invalidFilter"
    for query in ({"count": "many"}, {"startIndex": "9" * 30}, {"attributes": "a["}):
        send("GET", "Users", expect=400, **query)
    for path in ("Users/x", f"Users/{'9' * 30}", "Groups/x", "Schemas/x", "Things"):
        send("GET", path, expect=404)
    for path, name in ((user, "userName"), (group, "displayName")):
        for operation in (
            *(7, None, {}, {"op": "move"}, {"op": "remove"}, {"op": "add", "value": 7}),
            *({"op": "add", "path": "a[", "value": 1}, {"op": "add", "path": 7, "value": 1}),
            {"op": "remove", "path": name},
            *(
                {"op": "replace", "path": name, "value": value}
                for value in ("", "a\0", None, {"a": 1}, "x" * 301)
            ),
        ):
            patch(path, {"op": "replace", "path": "externalId", "value": "x"}, operation, expect=400)
    for value in ("x", [7], [{}], [None], [{"value": "404"}]):
        patch(group, joining(id), {"op": "add", "path": "members", "value": value}, expect=400)
    assert (send("GET", "Users"), send("GET", "Groups")) == before


def test_one_more_member_costs_the_same_in_a_large_group(root):
    def work_of_adding(name):
        id, steps = hire(name), []
        connection.connection.set_progress_handler(lambda: steps.append(1), 100)
        with CaptureQueriesContext(connection) as queries:
            patch(group, joining(id))
        connection.connection.set_progress_handler(None, 0)
        assert held(id) == FINANCE
        return len(queries), len(steps)

    group = team("Finance")
    queries, steps = work_of_adding("first")
    many = User.objects.bulk_create(User(username=f"u{n}") for n in range(10_000))
    Person.objects.bulk_create(Person(user=each, key=each.username) for each in many)
    Member.objects.bulk_create(Member(group_id=group[7:], person_id=each.pk) for each in many)
    more_queries, more_steps = work_of_adding("second")
    assert more_queries == queries
    assert more_steps < 2 * steps + 20


@pytest.mark.long
def test_a_server_on_postgresql_conforms_and_loses_no_simultaneous_change(start_server, production):
    server = start_server(env=production | {"KIRTO_SCIM_TOKEN": TOKEN})
    with httpx2.Client(base_url=f"{server.url}/scim/v2", headers=BEARER, trust_env=False, timeout=60) as http:
        results = check_server(SyncSCIMClient(http), seed=1)
        failed = [each for each in results if each.status in (Status.ERROR, Status.CRITICAL)]
        # The one departure: a user is always either active or not.
        assert ["active is true or false" in each.reason for each in failed] == [True], failed
        assert len(results) > 30

        group = http.post("Groups", json={"schemas": [GROUP], "displayName": "Finance"}).json()["id"]

        def join(number):
            made = http.post("Users", json={"schemas": [USER], "userName": f"person{number // 2}"})
            if made.status_code == 201:
                http.patch(f"Groups/{group}", json={"Operations": [joining(made.json()["id"])]})
            return made.status_code

        with ThreadPoolExecutor(8) as pool:
            assert sorted(pool.map(join, range(16))) == [201] * 8 + [409] * 8
        assert len(http.get(f"Groups/{group}").json()["members"]) == 8
