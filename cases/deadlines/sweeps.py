from cases.clock import now
from cases.sweeper import every
from kirto.api.policy import Ability
from kirto.notices.models import Notice
from kirto.notices.notifying import notify
from modeler.calendars.watching import ending_calendars

ENDING = "calendar.ending"


@every(3600)
def _warn_of_ending_calendars() -> None:
    """Admins hear of each once a month, until it is renewed."""
    today = now().date()
    for name, model, warning in ending_calendars(today):
        link, text = f"/models/{model}", f"Holidays are running out: {name}, {today:%B %Y}"
        if not Notice.objects.filter(kind=ENDING, link=link, text=text).exists():
            admins = Ability.MANAGE_INSTALLATION
            notify(ENDING, text, link, who_may=admins, body=warning, once=f"{link} {text}")
