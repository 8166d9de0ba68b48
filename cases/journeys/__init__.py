"""Where each case has been, as folded from its record for the insights."""
