"""Run each convolution twice on the GPU. Print its memory and its error against the CPU, as JSON."""

import json
import sys

import torch
from torch.nn.functional import conv2d


def mark():
    """Launch a kernel that no convolution uses, so that the launches can be told apart."""
    torch.arange(1, device="cuda")


torch.manual_seed(0)
for inputs, outputs, side, window, stride, groups in json.loads(sys.argv[1]):
    tensors = torch.randn(1, inputs, side, side), torch.randn(outputs, inputs // groups, window, window)
    options = {"stride": stride, "padding": window // 2, "groups": groups}
    want, there = conv2d(*tensors, **options), [each.cuda() for each in tensors]
    conv2d(*there, **options)  # MIOpen chooses and compiles its kernel here
    torch.cuda.reset_peak_memory_stats()
    mark()
    got = conv2d(*there, **options)
    mark()
    extra = torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated()
    error = ((got.cpu() - want).abs().max() / want.abs().max()).item()
    print(json.dumps({"miopen": torch.backends.cudnn.enabled, "bytes": extra, "error": error}), flush=True)
