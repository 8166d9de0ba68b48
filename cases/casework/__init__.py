"""Working a CMMN case: the state of its plan, and what a case worker may do to it."""
