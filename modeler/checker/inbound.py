"""The mistakes in the expressions of a webhook or a mailbox, and a message that nothing would take."""

from collections.abc import Iterable, Iterator

from kirto.engine import Definition
from kirto.engine.agent.inbound import Inbound, Mailbox, Webhook
from kirto.engine.expressions import ExpressionSyntaxError
from kirto.engine.feel import tree
from modeler.checker.findings import Finding, Source, Word, listed, slip_for
from modeler.checker.inference import Inference
from modeler.checker.shapes import ANY, FILE, STRING, Shape, context, list_of

VERDICTS = ("spf", "dkim", "dmarc")
_RESULTS = ("pass", "fail", "softfail", "neutral", "none", "policy", "temperror", "permerror")
MAIL = context(
    dict.fromkeys(("from", "fromName", "replyTo", "subject", "text", "messageId", "case"), STRING)
    | dict.fromkeys(("to", "cc"), list_of(STRING))
    | dict.fromkeys(("attachments", "inlineImages"), list_of(FILE))
    | dict.fromkeys(VERDICTS, Shape("string", choices=_RESULTS))
    | {"date": Shape("date and time"), "original": FILE}
)
_NAMES = {"webhook": {"body": ANY, "headers": context({}, "maybe")}, "mailbox": {"mail": MAIL}}


class _Scope(Inference):
    def __init__(self, names: dict[str, Shape]) -> None:
        super().__init__()
        self.names = names

    def variable(self, name: str) -> Shape | None:
        return self.names.get(name)

    def unknown(self, name: str) -> None:
        near = slip_for(name, self.names)
        advice = "" if near else f"; it can read {listed(self.names)}"
        self.say("error", f"there is no '{name}'{advice}", Word(name), near)


def mistakes_in(connection: Inbound) -> Iterator[Finding]:
    scope = _Scope(_NAMES[connection.type])
    for place, text in connection.texts.items():
        try:
            expression = connection.expression(place)
        except ExpressionSyntaxError:
            continue
        scope.source = Source(place.partition(".")[0], None, text, place)
        if place == "when":
            scope.condition(expression.tree)
        else:
            wanted = ("context",) if place.endswith("variables") else ("string", "number")
            if (shape := scope.shape(expression.tree)).is_known and shape.kind not in wanted:
                scope.say("error", f"it must give {Shape(wanted[0]).words}, but gives {shape.words}")
        fields = {node.name for node, _ in tree.walk(expression.tree) if isinstance(node, tree.Path)}
        if isinstance(connection, Mailbox) and not connection.authserv_id and fields.intersection(VERDICTS):
            scope.say("error", "a mail has no verdicts until authservId names the receiving server")
        if isinstance(connection, Webhook) and place in ("id", "key") and "headers" in expression.names:
            scope.say("warning", "headers are not signed, so whoever has seen a request could change this")
        for name in _misspelt_headers(expression.tree) if isinstance(connection, Webhook) else ():
            scope.say("error", f"write the header as headers.`{name}`")
    yield from scope.findings


def _misspelt_headers(root: tree.Node) -> Iterator[str]:
    """Their right names. Any other spelling would be null for every request."""
    for node, _ in tree.walk(root):
        match node:
            case tree.Path(target=tree.Name(name="headers"), name=name):
                if name != (right := name.lower().replace("_", "-")):
                    yield right
            case tree.Filter(target=tree.Name(name="headers"), condition=tree.Literal(value=str(name))):
                yield name.lower().replace("_", "-")


def unheard(connection: Inbound, definitions: Iterable[Definition]) -> Iterator[Finding]:
    """A process may be published later, so it is a warning."""
    elements = (
        e for each in definitions if each.reference.kind == "process" for e in each.model.elements.values()
    )
    triggers = (each for element in elements for each in element.triggers if each.kind == "message")
    names = {each.expression.literal for each in triggers if each.expression}
    for place in sorted(connection.texts.keys() & {"message", "reply.message"}) if None not in names else ():
        if (name := connection.expression(place).literal) and name not in names:
            source = Source(place.partition(".")[0], None, name, place)
            message = f"no process starts with or waits for the message '{name}'"
            yield source.finding("warning", message, replacement=slip_for(name, filter(None, names)))
