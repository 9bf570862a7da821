"""Agents are run once, with a vote at each predictor call, and their tool calls are gated."""
