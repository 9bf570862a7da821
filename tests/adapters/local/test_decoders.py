"""Tiny random networks of several architectures, against transformers' own forward pass."""

import copy

import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from sc_adapters.local import int8
from sc_adapters.local.decoders import RowDecoder, SharedPromptDecoder, decoder_for

SIZES = {"vocab_size": 50, "hidden_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4}
WIDE = SIZES | {"intermediate_size": 128, "num_key_value_heads": 2}
ARCHITECTURES = [
    ("llama", WIDE, SharedPromptDecoder),
    ("qwen3", WIDE | {"head_dim": 32}, SharedPromptDecoder),
    ("gpt2", SIZES, SharedPromptDecoder),
    ("mistral", WIDE | {"sliding_window": 4}, RowDecoder),
    ("gemma2", WIDE | {"sliding_window": 4, "head_dim": 32}, RowDecoder),
    ("lfm2", WIDE | {"layer_types": ["conv", "full_attention"]}, RowDecoder),
    ("bloom", SIZES, RowDecoder),
]


def network_of(kind, sizes):
    torch.manual_seed(0)
    return AutoModelForCausalLM.from_config(AutoConfig.for_model(kind, **sizes)).eval()


@pytest.mark.parametrize(("kind", "sizes", "expected"), ARCHITECTURES)
@torch.inference_mode()
def test_each_row_gets_the_logits_that_it_would_get_alone(kind, sizes, expected):
    def alone(tokens):
        return network(torch.tensor([tokens])).logits[0, -1]

    network = network_of(kind, sizes)
    decoder = decoder_for(network)
    assert type(decoder) is expected
    long = torch.randint(3, 50, (700,)).tolist()
    for prompt in (long[:9], long[:9], [*long[:5], 7, 7], long):
        torch.testing.assert_close(decoder.start(prompt, lambda: None), alone(prompt), atol=1e-4, rtol=0)
        rows = {row: list(prompt) for row in range(3)}
        for alive in ((0, 1, 2), (0, 1, 2), (0, 2), (2,)):
            feeds = {row: torch.randint(3, 50, (min(row + 1, decoder.max_feed),)).tolist() for row in alive}
            for (row, feed), logits in zip(feeds.items(), decoder.step(feeds), strict=True):
                rows[row] += feed
                torch.testing.assert_close(logits, alone(rows[row]), atol=1e-4, rtol=0)


needs_int8 = pytest.mark.skipif(not int8.available(), reason="8-bit weights need an x86 CPU")


@needs_int8
@pytest.mark.parametrize(("kind", "sizes"), [architecture[:2] for architecture in ARCHITECTURES])
@torch.inference_mode()
def test_eight_bit_weights_keep_the_logits(kind, sizes):
    exact, tokens = network_of(kind, sizes), torch.arange(3, 40)[None]
    rounded = copy.deepcopy(exact)
    int8.quantize(rounded)
    assert 0 < (rounded(tokens).logits - exact(tokens).logits).norm() < 0.1 * exact(tokens).logits.norm()


@needs_int8
@torch.inference_mode()
def test_an_outlier_channel_does_not_erase_the_others():
    torch.manual_seed(0)
    linear, inputs = torch.nn.Linear(512, 64), torch.randn(4, 512)
    linear.weight[:, 0], inputs[:, 0] = 0, 100
    rounded = int8.Int8Linear(linear)
    rounded.pack()
    assert (rounded(inputs) - linear(inputs)).norm() < 0.1 * linear(inputs).norm()
