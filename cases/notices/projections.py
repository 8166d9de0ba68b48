"""Notices of incidents, for those who can resolve them."""

from cases.stepping.projections import Rows, on
from cases.stepping.transaction import own_pin
from kirto.api.policy import Ability
from kirto.engine.abandoned_writes import DoubtRaised
from kirto.engine.entries import IncidentRaised
from kirto.engine.migration import elements_of
from kirto.notices.notifying import notify, one_line
from modeler.pinning import STARTABLE


@on(IncidentRaised)
def _incident_raised(rows: Rows, incident: IncidentRaised) -> None:
    _tell(rows, incident.id, _name_of_step(rows, incident) or incident.element)


def _name_of_step(rows: Rows, incident: IncidentRaised) -> str:
    node = rows.state.nodes.get(incident.node)
    if node is None or node.language not in STARTABLE:
        return ""
    return elements_of(rows.models.definition(node.language, node.model)).get(incident.element, ("", ""))[1]


@on(DoubtRaised)
def _doubt_raised(rows: Rows, doubt: DoubtRaised) -> None:
    _tell(rows, doubt.incident, doubt.element)


def _tell(rows: Rows, number: int, step: str) -> None:
    """The incident's message is left out, since it may quote variables."""
    pin, id = own_pin(rows.state), rows.id(number)
    name = one_line(rows.models.definition(pin.kind, pin.key).name or pin.key)
    notify(
        "incident.raised",
        f"Incident: {name}",
        f"/cases/{rows.case}",
        who_may=Ability.OPERATE_CASES,
        body=f"A case needs an operator.\nCase: {name}\nStep: {one_line(step)}",
        case=rows.case,
        incident=id,
        once=f"incident {id}",
        into=rows,
    )
