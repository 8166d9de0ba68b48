"""What proposals take from records: a back-test, a signed report, and the sign-offs of a case."""
