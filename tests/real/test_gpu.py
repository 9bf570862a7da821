"""The in-process model on a GPU, with a tiny random network that needs no download."""

import dspy
import pytest
import torch
from dspy.lm15 import Config, Message, Request
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from sc_adapters.local import LocalLM
from sc_adapters.local.loading import load_network
from tests.support.programs import ask, exactly

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
SIZES = {"hidden_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2}


@pytest.fixture(params=[("llama", {}), ("mistral", {"sliding_window": 4})], ids=lambda kind: kind[0])
def folder(request, tmp_path):
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: at for at, letter in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<end>").save_pretrained(tmp_path)
    kind, options = request.param
    config = AutoConfig.for_model(
        kind, vocab_size=257, eos_token_id=256, intermediate_size=128, **SIZES, **options
    )
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config).to(torch.bfloat16).save_pretrained(tmp_path)
    return str(tmp_path)


def test_the_gpu_is_the_default_and_keeps_the_checkpoints_precision(folder):
    network = load_network(folder, None, True)
    assert (network.device.type, network.dtype) == ("cuda", torch.bfloat16)


def test_a_typed_wave_parses(call, folder):
    result = call(exactly(16, dspy.Predict("question -> answer: bool")), LocalLM(folder, seed=1))
    assert sum(len(vote.samples) for vote in result.consistency.votes) == 16
    assert result.consistency.cost.requests == 1


def test_log_probabilities_match_the_cpus(folder):
    def first_logprob(device):
        config = Config(temperature=0, max_tokens=4, logprobs=0)
        request = Request(
            f"local/{folder}", (Message.user("Count."), Message.assistant("One, ")), config=config
        )
        return LocalLM(folder, device=device, quantize=False, cache=False)(request).logprobs[0].logprob

    assert first_logprob("cuda") == pytest.approx(first_logprob("cpu"), abs=0.05)


def test_a_seed_repeats_a_run(folder):
    module = exactly(8, dspy.Predict("question -> answer: bool"))
    first, second = (ask(module, LocalLM(folder, seed=1, cache=False)).consistency.votes for _ in range(2))
    assert [vote.samples for vote in first] == [vote.samples for vote in second]
