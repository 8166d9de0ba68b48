import pytest

from tests.support.far_ends import FarEnd


@pytest.fixture
def bank():
    with FarEnd() as far_end:
        yield far_end
