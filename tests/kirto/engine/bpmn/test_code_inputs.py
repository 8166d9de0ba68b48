import pytest

from tests.support.bpmn import extend, model, play, tag


def test_a_variable_never_becomes_part_of_a_script():
    code = tag("kirto:input", name="code", value="'${name}'")
    task = tag("serviceTask", "x", extend(tag("kirto:taskDefinition", None, code, type="script:run")))
    assert play(model(task), name="ann").waiting()[0].inputs == {"code": "'${name}'"}


@pytest.mark.parametrize(("computed", "expected"), [("true", ".total"), ("false", "=filter")])
def test_a_jq_program_is_an_expression_only_if_it_says_so(computed, expected):
    program = tag("kirto:input", name="program", value="=filter", computed=computed)
    task = tag("serviceTask", "x", extend(tag("kirto:taskDefinition", None, program, type="jq:run")))
    assert play(model(task), filter=".total").waiting()[0].inputs == {"program": expected}
