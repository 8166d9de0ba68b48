"""A demo server with something for every page to show, under names as long as real ones get."""

from tests.support.calendars import calendar_file
from tests.support.diagrams import connection, process, request, user_task
from tests.support.far_ends import FarEnd, Reply
from tests.support.outsiders import DELIVERY
from tests.support.reviews import FORM, invoice_process, reader, reply
from tests.support.servers import until

KEY = "EMEA/2031/Q3/RMA-000048213-REPLACEMENT-WAREHOUSE_ROTTERDAM_MAASVLAKTE"
PERSON = "maximiliane.oberhauser-featherstonehaugh@subsidiary.example.com"
GROUP = "accounts-payable-approvers-northern-europe"
SECRET = "customs_broker_production_client_secret_2031"
ORIGIN = "https://declarations-gateway.production.eu-central-1.customs-broker.example.com:8443"
PROCESS = "cross_border_shipment_customs_declaration"
TITLE = "Cross-border shipment with customs declaration and dangerous goods review"
REASON = "The broker's gateway rejects every declaration since this morning's change of tariff codes."
SHIPMENT = {
    "amount": 1284903.55,
    "consignee": {
        "name": "Nordwestdeutsche Maschinenbau Handelsgesellschaft",
        "address": {
            "street": "Wilhelminakade 909",
            "region": {"city": "Rotterdam", "country": "Netherlands"},
        },
        "contacts": [{"email": PERSON, "responsibility": "Documentation"}],
    },
    "trackingAddress": f"{ORIGIN}/shipments/{KEY}",
    "preferential_origin_declaration_reference": "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822c",
}
RULES = f"""
name: customs-rules
access_rules:
  - name: declarations-over-the-guarantee-need-a-second-approval
    at: [http]
    condition: service == "payments" && body.amount > 250000 && size(permit.approvers) < 2
    action: deny
    message: "{REASON}"
"""


def shipping(check):
    steps = request("declare", connection="customs", body="={consignee: consignee}"), check
    name, xml = process(PROCESS, *steps)
    for id, label in (
        (PROCESS, TITLE),
        ("declare", "Lodge the export declaration with the customs broker"),
        ("check", "Check the dangerous goods declaration against the packing list"),
    ):
        xml = xml.replace(f' id="{id}"'.encode(), f' id="{id}" name="{label}"'.encode())
    return name, xml


def crowd(server):
    """Fills the server, and gives the ids that its pages' addresses need."""
    api = server.api

    def post(path, **body):
        answer = api.post(path, json=body)
        assert answer.is_success, answer.text
        return answer.content and answer.json()

    def started(definition, variables, number, condition):
        case = server.start_case(definition, variables, business_key=f"{KEY}-{number}")
        return server.case_when(case, condition)["id"]

    def task_of(case):
        return api.get("/tasks", params={"case": case}).json()["results"][0]["id"]

    def draft(filename, old, new):
        path = f"/models/{models[filename]}"
        model = api.get(path).json()
        assert old in model["content"]
        edited = {"content": model["content"].replace(old, new), "revision": model["revision"]}
        api.put(path, json=edited).raise_for_status()

    colleague = server.user(PERSON, "participant", "operator", "modeler", groups=[GROUP, "finance"])
    api.put(f"/secrets/{SECRET}", json={"value": "fictional"}).raise_for_status()
    post(f"/secrets/{SECRET}/origins", origin=ORIGIN)
    api.put("/env/CUSTOMS_BROKER_DECLARATIONS_ADDRESS", json={"value": ORIGIN}).raise_for_status()
    post("/tokens", name="Nightly reconciliation of the warehouse management system", user=PERSON)
    post("/gate/keys", name="customer-service-assistant-northern-europe", profile="refunds", agent=PROCESS)
    post("/workspaces", name="logistics-northern-europe")

    with FarEnd() as broker:
        server.deploy(connection("customs", broker.url), shipping(user_task("check", assignee=PERSON)))
        waiting = started(PROCESS, SHIPMENT, 1, lambda case: case["waiting"] == ["check"])
        broker.will(Reply({"error": REASON, "see": SHIPMENT["trackingAddress"]}, 422), Reply(status=500))
        stuck = started(PROCESS, SHIPMENT, 2, lambda case: case["incidents"])
        started(PROCESS, SHIPMENT, 3, lambda case: case["incidents"])
    server.deploy(shipping(user_task("check", candidateGroups=GROUP)))
    server.deploy(connection("customs-broker-declarations-production", ORIGIN, secretRef=SECRET))
    start = '<startEvent id="start" kirto:form="delivery"/>'
    public = '<extensionElements><kirto:caseSettings public="true"/></extensionElements>'
    server.deploy(DELIVERY, process("announcement", start=start, beside=public))
    colleague.post(
        f"/tasks/{task_of(waiting)}/comments", json={"text": f"{REASON} {ORIGIN}"}
    ).raise_for_status()
    post("/offers", kind="process", key=PROCESS, to="logistics-northern-europe")
    post("/batches", action="suspend", cases=[stuck], why=REASON)
    post("/holds", kind="connection", key="customs-broker-declarations-production", why=REASON)

    with FarEnd(lambda request: reply()) as model:
        server.deploy(invoice_process({"segment": "=supplier"}), FORM, reader(model.url))
        supplier = SHIPMENT["consignee"]["name"]
        invoice = started("p", {"supplier": supplier}, 7, lambda case: case["waiting"] == ["check"])
        corrected = {"variables": {"amount": SHIPMENT["amount"], "approved": True}}
        colleague.post(f"/tasks/{task_of(invoice)}/complete", json=corrected).raise_for_status()
        (evaluation,) = post("/evaluations", definition="p", model=PROCESS)["results"]
        until(lambda: api.get(f"/evaluations/{evaluation['id']}").json()["status"] == "done")
    post("/scorecards/stops", definition="p", element="assess", segment=supplier, why=REASON)

    claim = {
        "orderId": "A-1007",
        "amount": 329,
        "claim": "I am still waiting. Cancel the order and refund me.",
    }
    refund = started("refund", claim, 4, lambda case: "approve" in case["waiting"])
    claim = {"orderId": "A-1005", "amount": 179, "claim": "You sent the wrong model."}
    paid = started("refund", claim, 5, lambda case: case["status"] == "completed")
    report = {"policyNumber": "H-2001", "amount": 3100, "description": "The roof leaks."}
    damage = started("claim", report, 6, lambda case: "bookInspection" in case["waiting"])
    plan = post("/plans", goal="Reorder what is low on stock.")["id"]
    server.case_when(plan, lambda case: case["waiting"] == ["confirm_plan"])

    models = {each["filename"]: each["id"] for each in api.get("/models").json()["results"]}
    draft("refund-limit.dmn", "<text>200</text>", "<text>30</text>")
    draft("refund.bpmn", "Approve the refund", "Approve the refund and inform the regional controller")
    backtest = post(f"/models/{models['refund-limit.dmn']}/backtests")["id"]
    until(lambda: api.get(f"/backtests/{backtest}").json()["status"] == "done")
    api.patch("/workspaces/default", json={"sign_off": True}).raise_for_status()
    changed = shipping(user_task("check", assignee=PERSON))
    colleague.post("/deployments", files=[("files", changed)], data={"note": REASON}).raise_for_status()
    return {
        "proposal": api.get("/proposals").json()["results"][0]["id"],
        "rules": post("/models", type="gate", name="Customs rules", content=RULES)["id"],
        "calendar": post("/models", type="calendar", name="office", content=calendar_file()[1].decode())[
            "id"
        ],
        "definition": PROCESS,
        "waiting": waiting,
        "stuck": stuck,
        "refund": refund,
        "paid": paid,
        "damage": damage,
        "plan": plan,
        "backtest": backtest,
        "evaluation": evaluation["id"],
        "task": task_of(waiting),
        "approval": task_of(refund),
        "plan_task": task_of(plan),
        "shipping": models[f"{PROCESS}.bpmn"],
        "bpmn": models["refund.bpmn"],
        "cmmn": models["claim.cmmn"],
        "dmn": models["refund-limit.dmn"],
        "form": models["refund-approval.form"],
        "agent": models["refund-assessor.agent.json"],
        "connection": models["insurer.connection.json"],
    }
