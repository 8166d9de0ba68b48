"""A real server whose invoice agent calls priced models through its Gate."""

import json

from tests.support.evaluations import PROMPT, number_in
from tests.support.reviews import FORM, LOW, invoice_process, reader, reply
from tests.support.servers import until

GATE = """
providers: [{{name: scripted, api: openai, base_url: "{url}", models: ["*"]}}]
prices: [{{model: "large*", input: 1000, output: 1000}}, {{model: "small*", input: 100, output: 100}}]
profiles: [{{name: invoices}}]
"""


def models(request):
    """`large` misreads invoice 1, and `small` misreads 2 and 3."""
    n, model = number_in(request), request.json["model"]
    wrong = n in ((1,) if model == "large" else (2, 3))
    return reply(10 * n if wrong else 100 * n, model=f"{model}-2030")


class Office:
    def __init__(self, start_server, folder, provider, env=None, process=None):
        (folder / "gate.yaml").write_text(GATE.format(url=provider.url))
        self.server = server = start_server(
            env={"KIRTO_GATE_CONFIG": str(folder / "gate.yaml"), **(env or {})}
        )
        key = server.api.post("/gate/keys", json={"name": "invoices", "profile": "invoices"}).json()["key"]
        server.api.put("/secrets/gate-key", json={"value": key}).raise_for_status()
        server.deploy(
            process or invoice_process(LOW | {"agreement": "0.7"}, PROMPT), FORM, self.agent("large")
        )

    def agent(self, model, **settings):
        name, content = reader(f"{self.server.url}/v1", secretRef="gate-key", **settings)
        return name, json.dumps(json.loads(content) | {"model": model}).encode()

    def invoice(self, n):
        case = self.server.start_case("p", {"n": n, "supplier": "Acme"})
        return self.server.case_when(case, lambda case: case["waiting"] == ["check"])["id"]

    def review(self, case, n):
        clerk = self.server.approver
        (task,) = clerk.get("/tasks", params={"case": case}).json()["results"]
        answer = {"variables": {"approved": True, "amount": 100 * n}}
        clerk.post(f"/tasks/{task['id']}/complete", json=answer).raise_for_status()

    def reviewed(self, numbers):
        for n in numbers:
            self.review(self.invoice(n), n)

    def evaluation_when(self, id, condition):
        return until(lambda: condition(run := self.server.api.get(f"/evaluations/{id}").json()) and run)
