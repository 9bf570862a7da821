"""Calibrate a `SelfConsistent` on examples, and notice when the result no longer applies."""
