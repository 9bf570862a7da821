"""Check an answer against the passages that it was meant to come from: see `checking.check_claims`."""
