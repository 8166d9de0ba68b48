"""Models with work for people in them, and the inbox as one person uses it."""

import json

from tests.support.bpmn import definitions, each, extend, flows, process, tag


def user_task(id, name=None, **settings):
    return tag("userTask", id, extend(tag("kirto:userTask", **settings)), name=name or id)


def agent_task(id, agent):
    inputs = tag("kirto:input", name="agentRef", value=agent) + tag("kirto:input", name="prompt", value="Go.")
    return tag("serviceTask", id, extend(tag("kirto:taskDefinition", None, inputs, type="agent:run")))


def process_file(path, *elements, key="p", start_form=None):
    """A process from `start` to `end` along `path`, as in `a > b`."""
    start = tag("startEvent", "start", **({"kirto_form": start_form} if start_form else {}))
    inner = (start, each("endEvent", "end"), *elements, flows(f"start > {path} > end"))
    return f"{key}.bpmn", definitions(process(key, *inner))


def form_file(key, *components):
    return f"{key}.form", json.dumps({"id": key, "type": "default", "components": components}).encode()


def agent_files(model_url, bank_url, name="clerk", **settings):
    """An agent whose one tool, `pay`, posts to the bank."""
    schema = {"type": "object", "properties": {"amount": {"type": "number"}, "to": {"type": "string"}}}
    tool = {
        "name": "pay",
        "description": "Pays someone.",
        "method": "POST",
        "path": "/pay",
        "inputSchema": schema,
    }
    bank = {"name": f"{name}-bank", "type": "http", "endpoint": bank_url, "tools": [tool]}
    agent = {"name": name, "provider": "openai", "model": "m", "baseURL": model_url, "maxIterations": 4}
    agent |= {"allowedToolNamespaces": [f"http:{name}-bank"], **settings}
    return [
        (f"{name}-bank.connection.json", json.dumps(bank).encode()),
        (f"{name}.agent.json", json.dumps(agent).encode()),
    ]


class Person:
    def __init__(self, runtime, name, role="participant", groups=(), **more):
        from kirto.accounts.people import add_user  # The files above are also written without Django.

        self.runtime, self.user = runtime, add_user(name, [role], groups, **more)

    def get(self, path, expect=200):
        return self.runtime.get(path, user=self.user, expect=expect)

    def start(self, definition="p", expect=201, business_key=None, **variables):
        body = {"definition": definition, "variables": variables, "business_key": business_key}
        started = self.runtime.post("cases", body, user=self.user, expect=expect)
        return started.get("id", started)

    def tasks(self, query=""):
        return self.get(f"tasks?{query}")["results"]

    def names(self, query=""):
        return [task["name"] for task in self.tasks(query)]

    def task(self):
        """The id of the one task that this person sees."""
        (task,) = self.tasks()
        return task["id"]

    def do(self, task, action, expect=200, **body):
        return self.runtime.post(f"tasks/{task}/{action}", body, user=self.user, expect=expect)

    def complete(self, task, expect=200, **variables):
        return self.do(task, "complete", expect, variables=variables)
