"""Install vLLM's front end, without its CUDA kernels, into the environment that runs this."""

import subprocess
import sys
from importlib.metadata import requires

GPU_ONLY = (
    "torch",
    "pynv",
    "flashinfer",
    "tilelang",
    "nvidia",
    "nvtx",
    "fastsafetensors",
    "instanttensor",
    "quack",
    "tokenspeed",
    "humming",
)


def install(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", *arguments], check=True)


install("--no-deps", "vllm==0.36.0")
needs = [
    need for need in requires("vllm") if "extra ==" not in need and not need.lower().startswith(GPU_ONLY)
]
install("--no-warn-conflicts", "torch==2.13.0", "triton", *needs)
