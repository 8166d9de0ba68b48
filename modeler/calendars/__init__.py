"""Calendars as they are edited and published."""
