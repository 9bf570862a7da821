"""Embeddings and entailment from small models. They need the `semantic` extra, and load at first use."""

from sc_modules.evidence.embeddings import SentenceEmbedder
from sc_modules.evidence.entailment import CrossEncoderEntailer
from sc_modules.evidence.loading import is_installed

__all__ = ["CrossEncoderEntailer", "SentenceEmbedder", "is_installed"]
