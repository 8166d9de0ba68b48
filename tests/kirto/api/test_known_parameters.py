"""No list ignores a filter in silence. The routes come from the schema, so a new one is tried unasked."""

import re
from uuid import uuid4

from drf_spectacular.generators import SchemaGenerator

from kirto.api.known_parameters import EVERYWHERE


def test_every_list_refuses_an_unknown_parameter_and_takes_those_that_it_describes(client_of):
    admin, schema = client_of("ada", "admin"), SchemaGenerator().get_schema(public=True)
    admin.force_login(admin.user)
    wrong, lists = [], 0
    for path, operations in schema["paths"].items():
        get = operations.get("get", {})
        reply = get.get("responses", {}).get("200", {}).get("content", {}).get("application/json", {})
        shape = schema["components"]["schemas"].get(
            reply.get("schema", {}).get("$ref", "").split("/")[-1], {}
        )
        if "results" not in shape.get("properties", {}) and reply.get("schema", {}).get("type") != "array":
            continue
        lists += 1
        parameters = get.get("parameters", [])
        uuids = [each["name"] for each in parameters if each["schema"].get("format") == "uuid"]
        address = re.sub(
            r"\{(\w+)\}", lambda name, uuids=uuids: str(uuid4() if name[1] in uuids else 1), path
        )
        known = [
            each["name"] for each in parameters if each["in"] == "query" and each["name"] not in EVERYWHERE
        ]
        answer = admin.get(address, dict.fromkeys([*known, "supplier"], "x"))
        if [each["field"] for each in answer.json().get("errors", [])] != ["supplier"]:
            wrong.append(f"{path}: {answer.status_code} {answer.content[:200]}")
    assert wrong == []
    assert lists > 25


def test_the_refusal_says_what_was_probably_meant(runtime):
    assert "'status'?" in runtime.get("cases?statsu=running", expect=400)["detail"]
    assert "write field.supplier" in runtime.get("cases.csv?supplier=Globex", expect=400)["detail"]
    assert "no filters" in runtime.get("starts?kind=case", expect=400)["detail"]
