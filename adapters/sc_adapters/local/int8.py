"""8-bit matrix products on x86 CPUs, without the damage that outliers do.

A few channels of a transformer's activations are hundreds of times larger than the rest, and plain 8-bit
rounding erases the rest. An orthogonal matrix H spreads them out and changes nothing else, because
x W' = (x H)(W H)'.
"""

import math
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import torch
from torch import Tensor, nn

_BLOCK = 128
_ROWS_AT_ONCE = 64


def available() -> bool:
    return "fbgemm" in torch.backends.quantized.supported_engines


def quantize(network: nn.Module) -> None:
    """Give every linear layer 8-bit weights, and compute the rest in float32."""
    for name in [name for name, layer in network.named_modules() if type(layer) is nn.Linear]:
        network.set_submodule(name, Int8Linear(network.get_submodule(name)))
    # Let go of the mapped checkpoint before packing, or both count towards peak memory.
    for parameter in network.parameters():
        parameter.data = parameter.data.clone()
    network.float()
    # Packing a layer uses one core.
    with warnings.catch_warnings(), ThreadPoolExecutor(min(4, torch.get_num_threads())) as pool:
        warnings.filterwarnings("ignore", message=".*quantized tensor creation.*")
        list(pool.map(Int8Linear.pack, (one for one in network.modules() if isinstance(one, Int8Linear))))


class Int8Linear(nn.Module):
    """A linear layer with one scale for each output and one for each token. `pack` it before use."""

    def __init__(self, linear: nn.Module) -> None:
        super().__init__()
        assert isinstance(linear, nn.Linear)
        self.bias = linear.bias
        self.weight = torch.empty(linear.weight.shape, dtype=torch.int8)
        self._scales = torch.empty(linear.out_features, 1)
        for first in range(0, linear.out_features, _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            rotated = _rotate(linear.weight.detach()[rows].float())
            self._scales[rows] = _peaks(rotated) / 127
            self.weight[rows] = rotated.div_(self._scales[rows]).round_()

    def pack(self) -> None:
        zeros = torch.zeros(len(self.weight), dtype=torch.long)
        weights = torch._make_per_channel_quantized_tensor(self.weight, self._scales[:, 0].double(), zeros, 0)
        self._packed = torch.ops.quantized.linear_prepack(weights, None)
        # Some architectures cast their activations to this tensor's dtype.
        self.weight = torch.empty(0)

    def forward(self, inputs: Tensor) -> Tensor:
        rotated = _rotate(inputs)
        peaks = _peaks(rotated)
        # reduce_range: AVX2 adds products in 16 bits, which full 8-bit activations overflow.
        outputs: Tensor = torch.ops.quantized.linear_dynamic(rotated / peaks, self._packed, True) * peaks
        return outputs if self.bias is None else outputs + self.bias


def _peaks(rows: Tensor) -> Tensor:
    return rows.abs().amax(-1, keepdim=True).clamp_min(1e-12)


def _rotate(rows: Tensor) -> Tensor:
    block = math.gcd(rows.shape[-1], _BLOCK)
    return (rows.reshape(-1, block) @ _hadamard(block)).view(rows.shape)


@cache
def _hadamard(size: int) -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(matrix, torch.tensor([[1.0, 1.0], [1.0, -1.0]]))
    return matrix / math.sqrt(size)
