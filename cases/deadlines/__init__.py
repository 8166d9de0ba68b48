"""Target times, reminders and escalations as rows and notices, and the watch on calendars that end."""
