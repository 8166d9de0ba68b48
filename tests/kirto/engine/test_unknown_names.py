import json
import re
from pathlib import Path

import pytest

from kirto.engine import Library, semantics
from kirto.engine.documents import read_document
from kirto.engine.extensions.own_names import ATTRIBUTES, ELEMENTS
from kirto.engine.scenarios import Play
from tests.support.bpmn import extend, flows, model, tag

ROOT = Path(__file__).parents[3]
PAY = {"name": "pay", "type": "http", "endpoint": "https://pay.example"}


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"maximumAmount": 5}, "there is no field 'maximumAmount'; expected one of name,"),
        (
            {"rateLimit": {"perSecnd": 1}},
            "there is no field 'perSecnd' in rateLimit; did you mean 'perSecond'?",
        ),
        ({"tools": [{"name": "t", "path": "/", "metod": "GET"}]}, "in tools[0]; did you mean 'method'?"),
        ({"settings": {"limit": 1}}, "there is no field 'limit' in settings"),
        ({"maximumAmount": 5, "tls": "yes"}, "there is no field 'maximumAmount'"),
    ],
)
@pytest.mark.parametrize("number", [1, 2])
def test_a_connection_with_an_unknown_field_is_refused_but_a_published_one_runs(more, message, number):
    with semantics.under(number):
        document = read_document("pay.connection.json", json.dumps(PAY | more | {"x-owner": "us"}).encode())
    assert message in document.errors[0].message
    assert [each.model.endpoint for each in document.definitions] == [PAY["endpoint"]]


@pytest.mark.parametrize(
    ("inner", "attributes", "message"),
    [
        (
            '<kirto:userTask asignee="a"/>',
            {},
            "kirto:userTask has no setting 'asignee'; did you mean 'assignee'?",
        ),
        ('<kirto:userTask limit="5"/>', {}, "kirto:userTask has no setting 'limit'; expected one of"),
        ("<kirto:usertask/>", {}, "there is no element 'kirto:usertask' here; did you mean 'userTask'?"),
        ("<kirto:ioMapping><kirto:inptu/></kirto:ioMapping>", {}, "did you mean 'input'?"),
        ("", {"kirto:timezone": "UTC"}, "there is no setting 'kirto:timezone'; did you mean 'timeZone'?"),
    ],
)
def test_an_unknown_name_in_kirtos_namespace_is_refused_but_a_published_model_runs(
    inner, attributes, message
):
    library = Library()
    content = model(tag("startEvent", "s"), tag("userTask", "t", extend(inner), **attributes), flows("s > t"))
    document = library.add("p.bpmn", content)
    assert [(each.element, message in each.message) for each in document.errors] == [("t", True)]
    assert len(Play(library, document.definitions[0].reference.key).waiting()) == 1


def test_every_name_that_the_editor_can_write_is_known():
    schema = (ROOT / "frontend/src/features/bpmn/moddle.ts").read_text()
    written = {name for names in re.findall(r'attributes\(\s*"(.*?)"', schema) for name in names.split()}
    assert len(written) > 30
    assert written <= {*ATTRIBUTES, *" ".join(ELEMENTS.values()).split()}
