import pytest

from kirto.accounts import people, secrets
from kirto.accounts.models import Secret

pytestmark = pytest.mark.django_db


def test_a_secret_is_encrypted_at_rest_and_never_read_back(client_of):
    admin = client_of("root", "admin")
    admin.put("/api/v1/secrets/pay-key", {"value": "sk-live-123\n"})
    assert b"sk-live" not in bytes(Secret.objects.get().sealed) + admin.get("/api/v1/secrets").content
    assert admin.get("/api/v1/secrets/pay-key").status_code == 405
    assert secrets.lookup("pay-key") == "sk-live-123"


def test_a_value_moved_to_another_name_cannot_be_read():
    secrets.store("pay-key", "sk-live-123")
    Secret.objects.update(name="other")
    with pytest.raises(secrets.SecretError, match="Store it again"):
        secrets.lookup("other")


def test_the_environment_serves_what_the_store_lacks(monkeypatch, client_of):
    with pytest.raises(secrets.SecretMissing, match="KIRTO_SECRET_GATE_KEY_REFUNDS"):
        secrets.lookup("gate-key-refunds")
    monkeypatch.setenv("KIRTO_SECRET_GATE_KEY_REFUNDS", "from-environment")
    assert secrets.lookup("gate-key-refunds") == "from-environment"
    listed = client_of("root", "admin").get("/api/v1/secrets").json()["results"]
    assert [(row["name"], row["kept_in"]) for row in listed] == [("gate-key-refunds", "environment")]
    secrets.store("gate-key-refunds", "stored")
    assert secrets.lookup("gate-key-refunds") == "stored"


def test_a_secret_goes_only_where_an_admin_paired_it():
    admin, modeler = people.add_user("root", ["admin"]), people.add_user("max", ["modeler"])
    secrets.store("pay-key", "sk")
    with pytest.raises(secrets.NotPaired, match="Only an admin"):
        secrets.pair("pay-key", "https://pay.example", modeler)
    secrets.pair("pay-key", "HTTPS://Pay.Example:443/v1/", admin)
    secrets.pair("pay-key", "https://pay.example/other", modeler)
    assert secrets.resolve("pay-key", "https://pay.example/refunds") == "sk"
    for elsewhere in ("http://pay.example", "https://pay.example:8443", "https://pay.example@other.example"):
        with pytest.raises(secrets.NotPaired):
            secrets.resolve("pay-key", elsewhere)


def test_a_pairing_ends_on_request_or_with_its_secret(client_of):
    admin, path = client_of("root", "admin"), "/api/v1/secrets/pay-key"
    admin.put(path, {"value": "sk"})
    assert "such as https://" in admin.post(f"{path}/origins", {"origin": "pay.example"}).json()["detail"]
    for origin in ("https://a.example", "https://b.example"):
        admin.post(f"{path}/origins", {"origin": origin})
    admin.delete(f"{path}/origins?origin=https://a.example")
    assert admin.get("/api/v1/secrets").json()["results"][0]["origins"] == ["https://b.example"]
    admin.delete(path)
    assert not secrets.is_paired("pay-key", "https://b.example")
