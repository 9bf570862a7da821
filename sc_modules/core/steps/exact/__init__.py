"""Verifiers that calculate or prove. Each finding is "verified" or "refuted"; a doubtful reading gives none."""

from sc_modules.core.steps.verifier import Verifier

EXACT_VERIFIERS: tuple[Verifier, ...] = ()

__all__ = ["EXACT_VERIFIERS"]
