"""The record of one checked claim."""

from typing import Literal

from pydantic import BaseModel


class Claim(BaseModel, frozen=True):
    text: str
    verdict: Literal["verified", "refuted", "unchecked"]
    """Unchecked if the sources neither support nor contradict it, or do both."""
    reason: str
    """For a person to read. It quotes the deciding passage."""
