from audit.insights.journeys import wake_for_due
from cases.sweeper import when_due

when_due("journeys_backlog WHERE wake_at")(wake_for_due)
