"""Calendars: when a business works. A case pins them as it pins any other model."""

# In the place of a calendar's name, it asks for elapsed time where a case has a default calendar.
NO_CALENDAR = "none"
