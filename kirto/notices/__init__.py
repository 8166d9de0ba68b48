"""Notices for people. Any feature leaves one here; `cases.notices` sends it where each person chose."""
