import gc
import os
from pathlib import Path

import pytest
from django.db import connection
from django.db.backends.base.operations import BaseDatabaseOperations
from rest_framework.test import APIClient

import kirto_web.celery  # noqa: F401 (wake-ups go to the in-memory broker, where nothing takes them)
from kirto.workspaces import DEFAULT, within
from tests.support import migrated
from tests.support.missing import Corpora
from tests.support.servers import Kirto, Postgres, Redis

ROOT = Path(__file__).parents[1]


def pytest_addoption(parser):
    help = "run axe on every page at every width in both themes, and save screenshots in FOLDER"
    parser.addoption("--full-sweep", type=Path, metavar="FOLDER", help=help)


def pytest_sessionstart():
    gc.set_threshold(50_000)


def pytest_collection_finish():
    """What is loaded by now stays. Walking it at each collection of garbage took a tenth of the run."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _links_can_be_flushed():
    """Between tests Django empties every table, which the database refuses for links that are not erased."""
    flush = BaseDatabaseOperations.execute_sql_flush

    def erase_first(self, statements):
        with connection.cursor() as cursor:
            cursor.execute("UPDATE ledger_chain SET erased = true")
            cursor.execute("DELETE FROM ledger_link")
        flush(self, statements)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BaseDatabaseOperations, "execute_sql_flush", erase_first)
        yield


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    migrated.copy_to(connection.settings_dict["TEST"]["NAME"])


@pytest.fixture(scope="session")
def django_db_keepdb():
    """Or Django would replace the copy."""
    return True


@pytest.fixture(autouse=True)
def _in_the_default_workspace():
    """For a test's own code. Requests, wake-ups and sweeps must still enter one by themselves."""
    with within(DEFAULT):
        yield


@pytest.fixture(scope="session")
def corpora():
    return Corpora(os.environ.get("KIRTO_CORPORA", ROOT.parent / "shared/corpora"))


@pytest.fixture
def client_of(db):
    """`client_of("ann", "operator", groups=["finance"])`: an in-process API client with a real token."""
    from kirto.accounts.people import add_user
    from kirto.accounts.tokens import issue

    def make(name, *roles, groups=()):
        client = APIClient()
        client.user = add_user(name, list(roles), list(groups))
        client.credentials(HTTP_AUTHORIZATION=f"Bearer {issue(client.user, 'test')}")
        return client

    return make


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One `kirto serve --demo` that tests share, so each must use names and cases of its own."""
    kirto = Kirto(tmp_path_factory.mktemp("server"), "--demo", env={"KIRTO_DEMO_THINKING_SECONDS": "0.05"})
    try:
        yield kirto.start()
    finally:
        kirto.close()


@pytest.fixture
def start_server(tmp_path_factory):
    """`start_server(*arguments, env={})`: a server of this test's own."""
    started = []

    def start(*arguments, env=None):
        started.append(
            Kirto(tmp_path_factory.mktemp("server"), *arguments, env={"KIRTO_DEMO_SEED": "0", **(env or {})})
        )
        return started[-1].start()

    yield start
    for kirto in started:
        kirto.close()


@pytest.fixture(scope="session")
def postgres():
    cluster = Postgres("fsync=off", "max_connections=200").start()
    yield cluster
    cluster.close()


@pytest.fixture
def redis(tmp_path_factory):
    broker = Redis(tmp_path_factory.mktemp("redis")).start()
    yield broker
    broker.kill()


@pytest.fixture
def production(postgres, redis):
    """The `env` for a server on an empty PostgreSQL database and Redis. It needs `add_worker()`."""
    return {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}


@pytest.fixture
def runtime(db, monkeypatch):
    from tests.support.runtime import Runtime

    return Runtime(monkeypatch)
