import pytest

from tests.support.far_ends import FarEnd


@pytest.fixture
def far_end():
    with FarEnd() as server:
        yield server
