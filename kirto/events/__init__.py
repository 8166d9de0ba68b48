"""Events for other systems. Any feature records one here; `cases.events` hands them out."""
