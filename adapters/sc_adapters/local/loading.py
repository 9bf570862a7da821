"""Download and load a model, once a process."""

from dataclasses import dataclass, field
from functools import cache
from threading import Lock
from typing import Any

import torch
from dspy.lm15 import ConfigurationError, UnsupportedModelError
from llguidance import LLTokenizer
from llguidance.hf import from_tokenizer
from transformers import AutoModelForCausalLM, AutoTokenizer

from sc_adapters.local import int8
from sc_adapters.local.decoders import Decoder, decoder_for

_ASSUMED_CONTEXT = 32_768
_loading = Lock()


@dataclass(frozen=True)
class Model:
    """A loaded model. Whoever generates holds `turn`, since the decoder keeps state."""

    decoder: Decoder
    tokenizer: Any
    vocabulary: LLTokenizer
    end_tokens: frozenset[int]
    context_length: int
    turn: Lock = field(default_factory=Lock)


def load(source: str, device: str | None, quantize: bool) -> Model:
    with _loading:
        return _load(source, device, quantize)


def load_network(source: str, device: str | None, quantize: bool) -> Any:
    """Load the weights, in the precision that suits the device."""
    place = _place(device)
    in_int8 = quantize and place.type == "cpu" and int8.available()
    # Most CPUs multiply 16-bit floats very slowly.
    dtype = torch.float32 if place.type == "cpu" and not in_int8 else "auto"
    network: Any = AutoModelForCausalLM.from_pretrained(source, dtype=dtype, trust_remote_code=False)
    if in_int8:
        int8.quantize(network)
    return network.to(place).eval()


def _place(device: str | None) -> torch.device:
    try:
        found = device or torch.accelerator.current_accelerator(check_available=True) or "cpu"
        return torch.empty(0, device=found).device
    except (RuntimeError, AssertionError) as error:
        raise ConfigurationError(f"Can't use device={device!r}: {str(error).splitlines()[0]}") from error


@cache
def _load(source: str, device: str | None, quantize: bool) -> Model:
    try:
        network = load_network(source, device, quantize)
        tokenizer: Any = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise UnsupportedModelError(
            f"Can't load {source!r}. It must be a causal language model's folder, or its name on the "
            f"Hugging Face hub. {str(error).splitlines()[0]}"
        ) from error
    config = network.config.get_text_config()
    declared = network.generation_config.eos_token_id
    ends = {tokenizer.eos_token_id, *(declared if isinstance(declared, list) else [declared])} - {None}
    size = max(config.vocab_size, len(tokenizer))
    return Model(
        decoder=decoder_for(network),
        tokenizer=tokenizer,
        vocabulary=from_tokenizer(tokenizer, n_vocab=size, eos_token=sorted(ends)),
        end_tokens=frozenset(ends),
        context_length=getattr(config, "max_position_embeddings", None) or _ASSUMED_CONTEXT,
    )
