from audit.evaluations.runner import advance_due, release_leases
from cases.sweeper import after_restart, when_due

when_due("evaluations_evaluation WHERE wake_at")(advance_due)
after_restart(release_leases)
