import pytest

from kirto.accounts import secrets
from tests.support.inbound import HOOK_SECRET, Dovecot


@pytest.fixture(scope="session")
def dovecot():
    server = Dovecot()
    try:
        yield server.start()
    finally:
        server.close()


@pytest.fixture
def inbox(runtime, dovecot):
    for name, value in dovecot.secrets.items():
        secrets.store(name, value)
    return dovecot.new_mailbox()


@pytest.fixture
def deliveries(runtime):
    """`deliveries()`: the page's rows, oldest first."""
    secrets.store("bank-hook", HOOK_SECRET)
    return lambda query="": runtime.get(f"inbound/deliveries?{query}")["results"][::-1]
