"""Small BPMN files, written as the elements that a token passes in turn."""

import json
import re
from itertools import pairwise
from xml.sax.saxutils import quoteattr


def process(key, *elements, start='<startEvent id="start"/>', beside=""):
    """`beside` is XML that stands outside the line, such as a boundary event."""
    line = [start, *elements, '<endEvent id="end"/>']
    ids = [re.search(r'id="([^"]+)"', element)[1] for element in line]
    flows = [f'<sequenceFlow id="to_{b}" sourceRef="{a}" targetRef="{b}"/>' for a, b in pairwise(ids)]
    body = "".join([*line, *flows, beside])
    events = dict.fromkeys(re.findall(r'(message|signal)Ref="event_([^"]+)"', body))
    declared = "".join(f'<{kind} id="event_{name}" name="{name}"/>' for kind, name in events)
    xml = (
        '<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:kirto="urn:kirto:flow:1"'
        f' id="{key}_file" targetNamespace="urn:example">{declared}'
        f'<process id="{key}" isExecutable="true">{body}</process></definitions>'
    )
    return f"{key}.bpmn", xml.encode()


def user_task(id, **settings):
    attributes = "".join(f" {name}={quoteattr(value)}" for name, value in settings.items())
    return (
        f'<userTask id="{id}"><extensionElements><kirto:userTask{attributes}/></extensionElements></userTask>'
    )


def service(id, type, retries=3, outputs=None, times=None, **inputs):
    settings = "".join(
        f'<kirto:input name="{name}" value={quoteattr(value)}/>' for name, value in inputs.items()
    )
    settings += "".join(
        f'<kirto:output name="{name}" source="{path}"/>' for name, path in (outputs or {}).items()
    )
    count = f"<loopCardinality>{times}</loopCardinality>"
    loop = f"<multiInstanceLoopCharacteristics>{count}</multiInstanceLoopCharacteristics>"
    return (
        f'<serviceTask id="{id}"><extensionElements><kirto:taskDefinition type="{type}" retries="{retries}">'
        f"{settings}</kirto:taskDefinition></extensionElements>{loop if times else ''}</serviceTask>"
    )


def request(id, method="POST", connection="payments", path="/refunds", **more):
    return service(id, "http:request", connection=connection, method=method, path=path, **more)


def event(tag, id, definition):
    return f'<{tag} id="{id}">{definition}</{tag}>'


def catch(id, definition):
    return event("intermediateCatchEvent", id, definition)


def throw(id, definition):
    return event("intermediateThrowEvent", id, definition)


def message(name, key=None):
    correlation = f' kirto:correlationKey="{key}"' if key else ""
    return f'<messageEventDefinition messageRef="event_{name}"{correlation}/>'


def signal(name):
    return f'<signalEventDefinition signalRef="event_{name}"/>'


def timer(text, kind="timeDuration"):
    return f"<timerEventDefinition><{kind}>{text}</{kind}></timerEventDefinition>"


def connection(name, endpoint, **more):
    return f"{name}.connection.json", json.dumps(
        {"name": name, "type": "http", "endpoint": endpoint, **more}
    ).encode()


def agent(name, url, **more):
    fields = {
        "provider": "openai",
        "model": "scripted",
        "baseURL": url,
        "instruction": "Help.",
        "maxIterations": 5,
    }
    return f"{name}.agent.json", json.dumps({"name": name, **fields, **more}).encode()


def feel_script(id, result, expression):
    script = f"<script>{expression}</script>"
    return f'<scriptTask id="{id}" scriptFormat="feel" kirto:resultVariable="{result}">{script}</scriptTask>'
