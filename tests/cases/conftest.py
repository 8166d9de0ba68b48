import pytest

from tests.support.far_ends import FarEnd


@pytest.fixture
def runtime(db, monkeypatch):
    from tests.support.runtime import Runtime

    return Runtime(monkeypatch)


@pytest.fixture
def bank():
    with FarEnd() as far_end:
        yield far_end
