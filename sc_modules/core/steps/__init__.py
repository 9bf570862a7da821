"""Split a rationale into steps, check each, and find the first wrong one.

`check` joins what the `exact` verifiers, the `consensus` of other samples and the dependency `graph` find.
"""
