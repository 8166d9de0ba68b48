"""Data objects as variables, and data associations as mappings."""

from decimal import Decimal

from msgspec.structs import replace

from kirto.engine.bpmn.reading.context import BPMN, Reading, child, name_of
from kirto.engine.extensions import extension
from kirto.engine.extensions.lookup import text_of
from kirto.engine.mappings import Assignment, Mappings
from kirto.engine.values import Value, loads
from kirto.engine.work import Output
from kirto.engine.xml import Element as Xml
from kirto.engine.xml import local_name


def data_objects(scope: Xml, reading: Reading) -> dict[str, Value]:
    """Each named data object of a scope, with the first value that Flowable's `value` gives it."""
    return {name_of(xml): _initial(xml) for xml in scope.iterchildren(BPMN + "dataObject") if name_of(xml)}


def _initial(xml: Xml) -> Value:
    given = extension(xml, "value")
    if given is None:
        return None
    text = text_of(given)
    if xml.get("itemSubjectRef", "string").lower().endswith("string"):
        return text
    try:
        value = loads(text)
    except ValueError:
        return text
    return value if isinstance(value, bool | Decimal | list | dict) else text


def variable_of(reference: str, reading: Reading, follow: bool = False) -> str:
    """The variable that a data element stands for. A reference to nothing is itself the variable's name."""
    xml = reading.find(reference)
    if xml is None:
        return reference
    if follow and (other := _across_association(xml, reading)):
        return variable_of(other, reading)
    data_object = reading.find(xml.get("dataObjectRef"))
    return (data_object is not None and name_of(data_object)) or name_of(xml) or reference


def _across_association(port: Xml, reading: Reading) -> str | None:
    """What an activity's data input is filled from, or its data output is written to."""
    activity = next(port.iterancestors(BPMN + "ioSpecification"), port).getparent()
    if activity is None or local_name(port) not in ("dataInput", "dataOutput"):
        return None
    for association in activity.iterchildren(f"{port.tag!s}Association"):
        ends = [text_of(child(association, name)) for name in ("sourceRef", "targetRef")]
        if port.get("id") in ends:
            return ends[1 - ends.index(port.get("id", ""))]
    return None


def with_associations(mappings: Mappings | None, xml: Xml, reading: Reading) -> Mappings | None:
    inputs = _associations(xml, "dataInput", reading)
    outputs = _associations(xml, "dataOutput", reading)
    if not inputs and not outputs:
        return mappings
    mappings = mappings or Mappings()
    return replace(mappings, inputs=inputs + mappings.inputs, outputs=outputs + mappings.outputs)


def _associations(xml: Xml, port: str, reading: Reading) -> tuple[Assignment, ...]:
    """An association carries data only if it ends at a named port; editors also draw them as mere arrows."""
    found = []
    loop = child(xml, "multiInstanceLoopCharacteristics")
    collections = () if loop is None else [text_of(each) for each in loop]
    for association in xml.iterchildren(f"{BPMN}{port}Association"):
        source, target = (text_of(child(association, name)) for name in ("sourceRef", "targetRef"))
        inner = target if port == "dataInput" else source
        declared = reading.find(inner)
        if declared is None or local_name(declared) != port or not name_of(declared) or inner in collections:
            continue
        source, target = variable_of(source, reading), variable_of(target, reading)
        if child(association, "assignment") is not None:
            reading.warning(association, "an assignment is not evaluated; use an input or output mapping")
        elif text := text_of(child(association, "transformation")):
            if target and (expression := reading.condition(association, text)):
                found.append(Assignment(target, expression))
        elif source and target and (source != target or local_name(xml) == "callActivity"):
            found.append(Assignment(target, Output(source)))
    return tuple(found)
