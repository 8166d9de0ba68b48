"""An agent that reads an invoice, and a task that reviews its answer, as a process and as a case."""

import json

from tests.support.bpmn import each, extend, flows, tag
from tests.support.case_models import case_file, plan_item, sentry
from tests.support.diagrams import agent
from tests.support.far_ends import says
from tests.support.inbox import Person, form_file, process_file

SCHEMA = {
    "type": "object",
    "properties": {"amount": {"type": "number"}, "due": {"type": "string"}},
    "required": ["amount", "due"],
}
FORM = form_file(
    "check",
    {"type": "number", "key": "amount", "label": "Amount"},
    {"type": "textfield", "key": "due", "label": "Due"},
    {"type": "checkbox", "key": "approved", "label": "Approved"},
)
# Four agreements in a row earn this.
LOW = {"agreement": "0.5", "sample": "0"}


def reader(url="http://127.0.0.1:9", **settings):
    return agent("reader", url, **{"outputSchema": SCHEMA, **settings})


def agent_settings(prompt="Read it.", outputs=(("amount", "output.amount"), ("due", "output.due"))):
    inputs = [tag("kirto:input", name=n, value=v) for n, v in (("agentRef", "reader"), ("prompt", prompt))]
    taken = [tag("kirto:output", name=name, source=source) for name, source in (*outputs, ("said", "text"))]
    return tag("kirto:taskDefinition", None, *inputs, *taken, type="agent:run")


def agent_step(*more, **settings):
    return tag("serviceTask", "assess", extend(agent_settings(**settings), *more), name="Read the invoice")


def task_settings(autonomy=None, **settings):
    inner = "" if autonomy is None else tag("kirto:autonomy", **autonomy)
    return extend(tag("kirto:userTask", None, inner, **{"reviews": "assess", "form": "check", **settings}))


def review_task(autonomy=None, id="check", **settings):
    return tag("userTask", id, task_settings(autonomy, **settings), name="Check the invoice")


def invoice_process(autonomy=None, prompt="Read it.", **settings):
    ways = each("exclusiveGateway", "ok"), each("endEvent", "refused"), flows("ok >[=not(approved)] refused")
    steps = agent_step(prompt=prompt), review_task(autonomy, **settings)
    return process_file("assess > check > ok >[=approved] paid", *steps, *ways, each("task", "paid"))


def invoice_case(autonomy=None, prompt="Read it.", **settings):
    return case_file(
        "p",
        plan_item("assess"),
        plan_item("check", entry="read"),
        sentry("read", "assess"),
        tag("task", "assess_def", extend(agent_settings(prompt)), name="Read the invoice"),
        tag("humanTask", "check_def", task_settings(autonomy, **settings), name="Check the invoice"),
    )


def reply(amount=250, due="2030-03-01", model="scripted-2030-01"):
    return says(json.dumps({"amount": amount, "due": due})) | {"model": model}


class Desk:
    """Invoices going through an in-process runtime. `model` is the far end that plays the agent's."""

    def __init__(self, runtime, model):
        self.runtime, self.model, self.pat = runtime, model, Person(runtime, "pat")

    def publish(self, file, **agent_settings):
        self.runtime.publish(file, FORM, reader(self.model.url, **agent_settings))

    def start(self, answer=None, **variables):
        self.model.will(answer or reply())
        case = self.runtime.start("p", **variables)
        self.runtime.work()
        return case

    def review(self, answer=None, variables=None, by=None, **changes):
        case = self.start(answer, **variables or {})
        self.complete(case, by, **changes)
        return case

    def complete(self, case, by=None, **changes):
        (task,) = (by or self.pat).tasks(f"case={case}")
        (by or self.pat).complete(task["id"], **{"approved": True, **changes})

    def earn(self, times=4, **variables):
        return [self.review(variables=variables) for _ in range(times)]

    def entries(self, case, kind):
        links = self.runtime.get(f"cases/{case}/links")["results"]
        return [entry for link in links for entry in link["entries"] if entry["kind"] == kind]

    def why(self, answer=None, **variables):
        """Why a new case is passed, or asks a person."""
        (decided,) = self.entries(self.start(answer, **variables), "AutonomyDecided")
        return decided["reason"]

    def get(self, part="", more=""):
        return self.runtime.get(f"scorecards{part}?definition=p&element=assess&{more}")
