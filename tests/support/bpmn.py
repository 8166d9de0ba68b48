"""Writing small BPMN models in tests."""

import re
from xml.sax.saxutils import escape, quoteattr

from kirto.engine import Library
from kirto.engine.scenarios import Play

NAMESPACES = {
    "kirto": "urn:kirto:flow:1",
    "camunda": "http://camunda.org/schema/1.0/bpmn",
    "zeebe": "http://camunda.org/schema/zeebe/1.0",
    "flowable": "http://flowable.org/bpmn",
    "activiti": "http://activiti.org/bpmn",
}


def tag(name, id=None, /, *inner, **attributes):
    """`kirto_form="x"` is written as `kirto:form="x"`."""
    attributes = {"id": id, **attributes} if id else attributes
    written = "".join(
        f" {key.replace('_', ':')}={quoteattr(str(value))}" for key, value in attributes.items()
    )
    return f"<{name}{written}>{''.join(inner)}</{name}>"


def text(name, content):
    return tag(name, None, escape(content))


def extend(*inner):
    return tag("extensionElements", None, *inner)


def flows(*paths):
    """`a > b >[x = 1] c`: a flow's id is `a-b`, and its condition follows its arrow."""
    written = []
    for path in paths:
        parts = re.split(r" >(?:\[(.*?)\])? ", path)
        for source, condition, target in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
            inner = text("conditionExpression", condition) if condition else ""
            written.append(
                tag("sequenceFlow", f"{source}-{target}", inner, sourceRef=source, targetRef=target)
            )
    return "\n".join(written)


def each(name, ids):
    return "\n".join(tag(name, id) for id in ids.split())


def users(ids):
    return each("userTask", ids)


def on(kind, *inner, **attributes):
    return tag(f"{kind}EventDefinition", None, *inner, **attributes)


def timer(schedule, **attributes):
    kind = "timeDuration" if schedule[0] in "P=" else "timeDate" if schedule[4:5] == "-" else "timeCycle"
    return on("timer", text(kind, schedule), **attributes)


def boundary(id, host, *triggers, interrupting=True, **attributes):
    cancel = {} if interrupting else {"cancelActivity": "false"}
    return tag("boundaryEvent", id, *triggers, attachedToRef=host, **cancel, **attributes)


def process(id, *inner):
    return tag("process", id, "\n" + "\n".join(inner) + "\n")


def definitions(*inner):
    """Declares each message and signal that is referred to, under its own name."""
    body = "\n".join(inner)
    for kind, name in dict.fromkeys(re.findall(r'(message|signal)Ref="(.*?)"', body)):
        body = body if f'id="{name}"' in body else tag(kind, name, name=name) + body
    used = "".join(f' xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items() if f"{prefix}:" in body)
    return f'<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"{used}>{body}</definitions>'.encode()


def model(*inner):
    """A file with one process, `p`."""
    return definitions(process("p", *inner))


def play(content, **variables):
    return Play(Library([("model.bpmn", content)]), "p", variables, checked=True)


def waiting(play):
    return sorted(wait.element for wait in play.waiting())
