import pytest

from tests.support.evaluations import PROMPT, Bench, reads
from tests.support.far_ends import FarEnd
from tests.support.reviews import LOW, invoice_process


@pytest.fixture
def bench(runtime, request):
    with FarEnd() as model, FarEnd(reads()) as other:
        bench = Bench(runtime, model, other)
        bench.publish(getattr(request, "param", invoice_process)(LOW, PROMPT))
        yield bench
