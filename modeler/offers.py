"""What a workspace lets named others call. They get no way to change it, and none to its secret."""

from django.db import IntegrityError, transaction
from lxml.builder import ElementMaker
from lxml.etree import tostring

from kirto import workspaces
from kirto.accounts import administration, notices, sign_off
from kirto.accounts.models import User
from kirto.accounts.workspaces import exists
from kirto.api.problems import Problem
from kirto.engine import Reference
from kirto.engine.agent.inbound import Inbound
from kirto.engine.models import content_hash, definition_of
from modeler.models import Offer, Source, Version
from modeler.pinning import received, restamp, source

# The type of the one job in a process's stand-in.
CALL = "offer:call"

_bpmn = ElementMaker(namespace="http://www.omg.org/spec/BPMN/20100524/MODEL")
_kirto = ElementMaker(namespace="urn:kirto:flow:1")


def stands(owner: str, reference: Reference) -> bool:
    """Whether `owner` offers it to the current workspace now."""
    return received().filter(workspace=owner, kind=reference.kind, key=reference.key).exists()


def checked(kind: str, key: str, to: str) -> tuple[Version, str]:
    """What would be offered, and to whom."""
    version = Version.objects.filter(kind=kind, key=key, latest=True).first()
    if version is None:
        raise Problem(404, f"No {kind} '{key}' is published in this workspace.")
    if kind == "connection" and isinstance(definition_of(version.pin, source).model, Inbound):
        raise Problem(400, f"'{key}' only brings messages in, so no other workspace can call it.")
    # A workspace's name has only small letters.
    to = to.strip().lower()
    if to == workspaces.current() or not exists(to):
        raise Problem(400, f"There is no other workspace {to!r}.")
    return version, to


@transaction.atomic
def make(kind: str, key: str, to: str, by: User | None, signed_off: bool = False) -> Offer:
    version, to = checked(kind, key, to)
    if earlier := Offer.objects.filter(kind=kind, key=key, to=to).first():
        return earlier
    # Its head is the lock that also puts deployments in order.
    administration.record("offer.made", by, definition=str(version.pin.reference), to=to)
    if not signed_off and sign_off.current().required:
        raise Problem(409, "An offer from this workspace needs a sign-off.")
    stand_in = None
    if kind == "process":
        content = _stand_in(key, version.name or key)
        stand_in, _ = Source.objects.get_or_create(hash=content_hash(content), defaults={"content": content})
    try:
        offer = Offer.objects.create(
            kind=kind, key=key, to=to, stand_in=stand_in, by=administration.name_of(by)
        )
    except IntegrityError:
        raise Problem(409, f"'{to}' is offered a {kind} of this name already.") from None
    _changed(to)
    return offer


@transaction.atomic
def withdraw(offer: Offer, by: User | None) -> None:
    """A running case keeps a decision that it has pinned. Its next call of anything else is an incident."""
    administration.record("offer.withdrawn", by, definition=f"{offer.kind} '{offer.key}'", to=offer.to)
    offer.delete()
    _changed(offer.to)


def _changed(to: str) -> None:
    restamp([to])
    notices.announce("models")
    with workspaces.within(to):
        notices.announce("models")


def _stand_in(key: str, name: str) -> bytes:
    start, wait, end = (f"{key}_{part}" for part in ("start", "wait", "end"))
    process = _bpmn.process(
        _bpmn.startEvent(id=start),
        _bpmn.sequenceFlow(id=f"{start}_flow", sourceRef=start, targetRef=wait),
        _bpmn.serviceTask(
            _bpmn.extensionElements(_kirto.taskDefinition(type=CALL)),
            id=wait,
            name=f"{name}, in {workspaces.current()}",
        ),
        _bpmn.sequenceFlow(id=f"{wait}_flow", sourceRef=wait, targetRef=end),
        _bpmn.endEvent(id=end),
        id=key,
        name=name,
        isExecutable="true",
    )
    return tostring(_bpmn.definitions(process, id=f"{key}_offered", targetNamespace="urn:kirto:offers"))
