"""Split a rationale into steps, check each, and find the first wrong one."""
