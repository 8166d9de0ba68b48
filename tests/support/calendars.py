"""A Bavarian office's calendar, and models that count in it."""

from kirto.engine.values import dumps
from tests.support import diagrams

OFFICE = {
    "name": "office",
    "zone": "Europe/Berlin",
    "country": "DE",
    "subdivision": "BY",
    "days": ["mon", "tue", "wed", "thu", "fri"],
    "hours": "09:00-17:00",
    "closed": ["2030-12-24"],
}


def calendar_file(**changes):
    fields = OFFICE | changes
    return f"{fields['name']}.calendar.json", dumps(fields)


def with_settings(file, **settings):
    """A BPMN or CMMN file, with these case settings."""
    name, content = file
    attributes = "".join(f' {key}="{value}"' for key, value in settings.items())
    holder = f"<extensionElements><kirto:caseSettings{attributes}/></extensionElements>".encode()
    before = b"<casePlanModel" if name.endswith(".cmmn") else b"<startEvent"
    return name, content.replace(before, holder + before, 1)


def timer(text, calendar=None, kind="timeDuration"):
    named = f' kirto:calendar="{calendar}"' if calendar else ""
    return diagrams.timer(text, kind).replace("<timerEventDefinition", f"<timerEventDefinition{named}")
