from datetime import timedelta

import pytest
from django.db.models import F
from rest_framework.test import APIClient

from kirto.accounts import links, passwords, people
from kirto.accounts.models import SignInAttempt, SignInLink

SESSION = "/api/v1/session"
PASSWORD = "correct horse battery"


@pytest.fixture
def ann(db):
    return people.add_user("ann", ["participant"], password=PASSWORD)


def sign_in(client, username="ann", password=PASSWORD, address="127.0.0.1"):
    return client.post(SESSION, {"username": username, "password": password}, REMOTE_ADDR=address)


def signed_in(client):
    user = client.get(SESSION).json()["user"]
    return user and user["username"]


def code_for(user):
    return links.sign_in_path(user).partition("#")[2]


def test_a_password_signs_in_and_signing_out_ends_it(ann):
    client = APIClient()
    assert sign_in(client, " Ann ").status_code == 200
    assert signed_in(client) == "ann"
    client.delete(SESSION)
    assert client.get("/api/v1/tasks").status_code == 401


def test_a_wrong_password_and_an_unknown_name_read_alike(ann):
    wrong, unknown = sign_in(APIClient(), password="guess"), sign_in(APIClient(), "nobody")
    assert (wrong.status_code, wrong.json()) == (400, unknown.json())


def test_a_user_with_no_password_cannot_sign_in_with_an_empty_one(db):
    people.add_user("root", ["admin"])
    assert APIClient().post(SESSION, {"username": "root"}).status_code == 400


def test_five_failures_stop_even_the_right_password_until_the_window_passes(ann):
    client = APIClient()
    assert [sign_in(client, "ANN", "guess").status_code for _ in range(5)] == [400] * 5
    limited = sign_in(client)
    assert limited.status_code == 429
    assert 0 < int(limited["Retry-After"]) <= 900
    assert sign_in(APIClient(), address="192.0.2.7").status_code == 200
    SignInAttempt.objects.update(at=F("at") - passwords.WINDOW)
    assert sign_in(client).status_code == 200


def test_guesses_from_many_addresses_meet_the_limit_for_the_name(ann):
    for number in range(passwords.PER_NAME):
        assert sign_in(APIClient(), password="guess", address=f"192.0.2.{number}").status_code == 400
    assert sign_in(APIClient(), address="192.0.2.200").status_code == 429


def test_guesses_at_many_names_meet_the_limit_for_the_address(ann):
    client = APIClient()
    for number in range(passwords.PER_ADDRESS):
        sign_in(client, f"user{number}")
    assert sign_in(client).status_code == 429


def test_a_link_works_once_and_is_stored_only_as_a_digest(ann):
    code, first = code_for(ann), APIClient()
    assert code not in str(SignInLink.objects.values().get())
    assert first.post(SESSION, {"code": code}).status_code == 200
    assert signed_in(first) == "ann"
    assert "used or has expired" in APIClient().post(SESSION, {"code": code}).json()["detail"]


def test_an_old_link_does_not_work(ann):
    code = code_for(ann)
    SignInLink.objects.update(expires=F("expires") - timedelta(hours=25))
    assert APIClient().post(SESSION, {"code": code}).status_code == 400


def test_a_form_on_another_site_can_neither_sign_in_nor_act(ann):
    client = APIClient(enforce_csrf_checks=True)
    form = client.post(SESSION, {"username": "ann", "password": PASSWORD}, format="multipart")
    assert form.status_code == 415
    sign_in(client)
    assert client.post("/api/v1/tokens", {"name": "t"}).status_code == 403
    own_page = {"X-CSRFToken": client.cookies["csrftoken"].value}
    assert client.post("/api/v1/tokens", {"name": "t"}, headers=own_page).status_code == 201


def test_changing_a_password_needs_the_old_one_and_ends_other_sessions(ann):
    here, elsewhere = APIClient(), APIClient()
    sign_in(here), sign_in(elsewhere)
    path, new = f"{SESSION}/password", "a longer phrase 42"
    assert here.put(path, {"current": "guess", "password": new}).json()["errors"][0]["field"] == "current"
    assert "too short" in here.put(path, {"current": PASSWORD, "password": "x7"}).json()["detail"]
    assert here.put(path, {"current": PASSWORD, "password": new}).status_code == 204
    assert (signed_in(here), signed_in(elsewhere)) == ("ann", None)


def test_a_link_lets_someone_replace_a_lost_password_once(ann):
    client = APIClient()
    client.post(SESSION, {"code": code_for(ann)})
    assert client.put(f"{SESSION}/password", {"password": "a longer phrase 42"}).status_code == 204
    assert client.put(f"{SESSION}/password", {"password": "another phrase 43"}).status_code == 400
    assert sign_in(APIClient(), password="a longer phrase 42").status_code == 200


def test_deactivation_ends_sessions_links_and_passwords(ann):
    client, code = APIClient(), code_for(ann)
    sign_in(client)
    people.change_user(ann, None, is_active=False)
    assert signed_in(client) is None
    assert sign_in(APIClient()).status_code == APIClient().post(SESSION, {"code": code}).status_code == 400
