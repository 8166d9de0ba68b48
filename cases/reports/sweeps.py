from cases.reports.mailing import wake_for_due
from cases.sweeper import when_due

when_due("reports_following WHERE wake_at")(wake_for_due)
