from cases.inbound import deliveries
from cases.inbound.dispatch import dispatch_delivery
from cases.inbound.mailboxes import read_mailbox
from cases.inbound.models import Delivery, Folder
from cases.sweeper import every, take_due, when_due


@when_due("inbound_folder WHERE wake_at")
def _sweep_mailboxes() -> None:
    for (name,) in take_due(Folder.objects.all(), "wake_at", "connection"):
        read_mailbox.send(name)


@when_due("inbound_delivery WHERE wake_at")
def _sweep_deliveries() -> None:
    for (id,) in take_due(Delivery.objects.all(), "tried_at", "id"):
        dispatch_delivery.send(str(id))


every(3600)(deliveries.forget_old)
