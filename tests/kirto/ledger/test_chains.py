import stat

import pytest
from django.db import DatabaseError, transaction

from kirto.ledger.keys import Keyring
from kirto.ledger.links import Broken
from kirto.ledger.store import chains
from kirto.ledger.store.models import Chain, StoredLink


@pytest.fixture
def notes(db):
    for number in range(3):
        chains.extend("notes", "n", ["Noted"], b'{"number":%d}' % number)
    return StoredLink.objects.filter(chain="n")


def test_keys_are_readable_only_by_their_owner(tmp_path):
    Keyring(tmp_path / "keys").signer()
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")}
    assert modes == {"keys": 0o700, "master.key": 0o600, "record.0001.pem": 0o600}


def test_after_a_rotation_other_processes_sign_with_the_new_key_and_still_trust_the_old(tmp_path):
    operator, worker = Keyring(tmp_path), Keyring(tmp_path)
    before = worker.signer().sign(b"before")
    new = operator.rotate()
    assert Keyring(tmp_path).signer().kid == worker.signer().kid == new.kid
    worker.verifier().check(b"before", before, "the note")
    assert len(worker.jwks()["keys"]) == 2
    assert not any("d" in key for key in worker.jwks()["keys"])


@pytest.mark.parametrize("change", [{"body": b"{}"}, {"body": None, "salt": None}, {"hash": "0"}, None])
def test_the_database_refuses_to_change_or_delete_a_link(notes, change):
    with pytest.raises(DatabaseError, match="cannot be changed"), transaction.atomic():
        notes.update(**change) if change else notes.delete()
    assert chains.verify(chains.head_of("n")) is False


def test_an_erased_chain_verifies_with_only_the_erasure_left_to_read(notes):
    chains.erase("notes", "n", b'{"by":"ada"}')
    assert chains.verify(chains.head_of("n")) is True
    assert [link.body for link in chains.links_of("n")] == [None, None, None, b'{"by":"ada"}']


def test_a_body_dropped_without_a_signed_erasure_is_tampering(notes):
    Chain.objects.filter(id="n").update(erased=True)
    notes.filter(seq=2).update(body=None, salt=None)
    with pytest.raises(Broken, match="link 2 was altered: its body is missing"):
        chains.verify(chains.head_of("n"))


def test_nothing_is_appended_to_a_head_that_was_changed(notes):
    Chain.objects.filter(id="n").update(seq=2)
    with pytest.raises(Broken, match="signature does not hold"):
        chains.extend("notes", "n", ["Noted"], b"{}")
