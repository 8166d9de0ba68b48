"""A comparison of versions calls things what the diagram does."""

import pytest
from playwright.sync_api import expect

from tests.support.bpmn import boundary, definitions, extend, process, tag, timer
from tests.support.browser import sign_in

CHECK, APPROVE, PAY, WAY = "Activity_0tx4cag", "Activity_1b2c3d4", "Activity_0pay000", "Gateway_1q2w3e4"


def version(default, barred, last, *more):
    ways = ((CHECK, WAY), (WAY, APPROVE), (WAY, PAY), (APPROVE, last))
    return definitions(
        process(
            "compared",
            tag("userTask", CHECK, name="Check the bill"),
            tag("exclusiveGateway", WAY, name="Large?", default=default),
            tag("userTask", APPROVE, extend(tag("kirto:userTask", notBy=barred)), name="Approve"),
            tag("task", PAY, name="Pay"),
            tag("endEvent", "Event_0end000"),
            *(
                tag("sequenceFlow", f"Flow_000000{n}", sourceRef=a, targetRef=b)
                for n, (a, b) in enumerate(ways)
            ),
            *more,
        )
    )


@pytest.mark.long
def test_a_comparison_has_names_and_no_generated_ids(page, server):
    server.deploy(("compared.bpmn", version("Flow_0000001", "starter", "Event_0end000")))
    server.deploy(
        (
            "compared.bpmn",
            version("Flow_0000002", CHECK, PAY, boundary("Event_1late00", APPROVE, timer("P1D"))),
        )
    )
    models = server.api.get("/models", params={"limit": 200}).json()["results"]
    id = next(each["id"] for each in models if each["filename"] == "compared.bpmn")
    sign_in(page, server, "mona", ["modeler"])
    page.goto(f"{server.url}/models/{id}?view=versions&against=1")
    main = page.get_by_role("main")
    expect(main).to_contain_text("Sequence flow from Approve to Pay")
    for words in ("Sequence flow from Large? to Pay", "Boundary event in Approve", "starter Check the bill"):
        expect(main).to_contain_text(words)
    assert not any(each in main.inner_text() for each in ("Activity_", "Flow_", "Event_", "Gateway_"))
