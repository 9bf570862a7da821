"""Run several continuations of one prompt through a network, reading the prompt once."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import torch
from torch import Tensor
from transformers.cache_utils import Cache, DynamicCache, DynamicLayer

_PROMPT_CHUNK = 128
_PROMPT = -1


class Decoder(Protocol):
    max_feed: int
    """The most tokens that a row may be given in one step."""

    def start(self, prompt: Sequence[int], check_cancelled: Callable[[], None]) -> Tensor:
        """Read the prompt, and return the logits of its next token."""

    def step(self, feeds: Mapping[int, Sequence[int]]) -> Tensor:
        """Append tokens to each numbered row, and return their logits. Rows left out are finished."""


def decoder_for(network: Any) -> Decoder:
    layers = DynamicCache(config=network.config).layers
    plain_attention = network.is_backend_compatible() and all(type(one) is DynamicLayer for one in layers)
    return SharedPromptDecoder(network) if plain_attention else RowDecoder(network)


class SharedPromptDecoder:
    """Interleaves all rows in one sequence, under a mask that shows each only the prompt and itself.

    The prompt's keys and values are then stored and read once, not once a row, and the part that the next
    prompt repeats is kept.
    """

    max_feed = _PROMPT_CHUNK

    def __init__(self, network: Any) -> None:
        self._network = network
        self._cache = Cache(layer_class_to_replicate=_GrowingLayer)
        self._prompt: list[int] = []
        self._owners = torch.empty(0, dtype=torch.long)
        self._lengths: dict[int, int] = {}

    def start(self, prompt: Sequence[int], check_cancelled: Callable[[], None]) -> Tensor:
        kept = 0
        while kept < min(len(self._prompt), len(prompt) - 1) and self._prompt[kept] == prompt[kept]:
            kept += 1
        del self._prompt[kept:]
        self._owners = self._owners[:kept]
        self._lengths = {}
        for layer in self._cache.layers:
            assert isinstance(layer, _GrowingLayer)
            layer.length = kept
        for begin in range(kept, len(prompt), _PROMPT_CHUNK):
            check_cancelled()
            chunk = prompt[begin : begin + _PROMPT_CHUNK]
            logits = self._read(chunk, range(begin, begin + len(chunk)), [_PROMPT] * len(chunk), [-1])
            self._prompt.extend(chunk)
        return logits[0]

    def step(self, feeds: Mapping[int, Sequence[int]]) -> Tensor:
        tokens: list[int] = []
        positions: list[int] = []
        owners: list[int] = []
        lasts: list[int] = []
        for row, feed in feeds.items():
            begin = self._lengths.get(row, len(self._prompt))
            self._lengths[row] = begin + len(feed)
            tokens += feed
            positions += range(begin, begin + len(feed))
            owners += [row] * len(feed)
            lasts.append(len(tokens) - 1)
        return self._read(tokens, positions, owners, lasts)

    def _read(
        self, tokens: Sequence[int], positions: Sequence[int], owners: list[int], wanted: list[int]
    ) -> Tensor:
        earlier, readers = len(self._owners), torch.tensor(owners)
        self._owners = torch.cat([self._owners, readers])
        visible = ((self._owners == readers[:, None]) | (self._owners == _PROMPT)).tril(earlier)
        dtype, device = self._network.dtype, self._network.device
        mask = torch.zeros(visible.shape, dtype=dtype).masked_fill(~visible, torch.finfo(dtype).min)
        logits: Tensor = self._network(
            input_ids=torch.tensor([tokens], device=device),
            position_ids=torch.tensor([list(positions)], device=device),
            attention_mask=mask[None, None].to(device),
            cache=self._cache,
            logits_to_keep=torch.tensor(wanted, device=device),
            use_cache=True,
        ).logits
        return logits[0].float().cpu()


class _GrowingLayer(DynamicLayer):
    """Writes keys and values in place, where transformers' own layer copies them all at each token."""

    length = 0
    _stores: Sequence[Tensor] = ()

    def update(
        self, key_states: Tensor, value_states: Tensor, *args: Any, **kwargs: Any
    ) -> tuple[Tensor, Tensor]:
        states = (key_states, value_states)
        end = self.length + key_states.shape[-2]
        if not self._stores or end > self._stores[0].shape[-2]:
            larger = [new.new_empty((*new.shape[:-2], end + 512, new.shape[-1])) for new in states]
            for store, old in zip(larger, self._stores, strict=False):
                store[..., : self.length, :] = old[..., : self.length, :]
            self._stores = larger
        for store, new in zip(self._stores, states, strict=True):
            store[..., self.length : end, :] = new
        self.length = end
        return self._stores[0][..., :end, :], self._stores[1][..., :end, :]

    def get_seq_length(self) -> int:
        return self.length


class RowDecoder:
    """Copies the prompt's state to each row: for sliding windows and recurrent layers, which ignore masks."""

    max_feed = 1

    def __init__(self, network: Any) -> None:
        self._network = network
        self._cache: Any = None
        self._slots: dict[int, int] = {}

    def start(self, prompt: Sequence[int], check_cancelled: Callable[[], None]) -> Tensor:
        check_cancelled()
        self._cache, self._slots = None, {}
        return self._read([prompt])[0]

    def step(self, feeds: Mapping[int, Sequence[int]]) -> Tensor:
        if list(feeds) != list(self._slots):
            sources = torch.tensor([self._slots.get(row, 0) for row in feeds], device=self._network.device)
            self._cache.reorder_cache(sources)
            self._slots = {row: slot for slot, row in enumerate(feeds)}
        return self._read(list(feeds.values()))

    def _read(self, rows: Sequence[Sequence[int]]) -> Tensor:
        tokens = torch.tensor(rows, device=self._network.device)
        output = self._network(input_ids=tokens, cache=self._cache, use_cache=True, logits_to_keep=1)
        self._cache = output.cache
        logits: Tensor = output.logits[:, -1]
        return logits.float().cpu()
