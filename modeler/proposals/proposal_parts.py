from typing import Any

from kirto.accounts.models import User
from modeler import offers
from modeler.proposals.extensions import act, loosens
from modeler.proposals.loosening import (
    agents,
    autonomy,
    calendars,
    connections,
    decisions,
    elements,
    flows,
    forms,
    outsiders,
)

loosens("process", "case")(flows.loosenings)
loosens("process", "case")(autonomy.loosenings)
loosens("process", "case")(elements.loosenings)
loosens("process", "case")(outsiders.loosenings)
loosens("decision", "namespace")(decisions.loosenings)
loosens("agent")(agents.loosenings)
loosens("connection")(connections.loosenings)
loosens("calendar")(calendars.loosenings)
loosens("form")(forms.loosenings)


@act("offer")
def _make_offer(arguments: dict[str, Any], by: User | None) -> None:
    offers.make(arguments["kind"], arguments["key"], arguments["to"], by, signed_off=True)
