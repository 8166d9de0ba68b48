import pytest

from tests.support.far_ends import FarEnd
from tests.support.reviews import Desk


@pytest.fixture
def desk(runtime):
    with FarEnd() as model:
        yield Desk(runtime, model)
