"""Runs one pass over the OpInfo database: `python opinfo_worker.py SIDE PASS.jsonl SAMPLES`.

The side `gpu` runs in our torch, and saves each sample's inputs and CPU result. The side `pypi` then computes
from those very inputs, as a sample that is made with a factorisation differs from one LAPACK to another.
"""

import json
import os
import random
import signal
import sys
import warnings
from collections import Counter
from itertools import islice
from pathlib import Path
from unittest.mock import patch

os.environ |= {"PYTORCH_TEST_WITH_ROCM": str(int(sys.argv[1] == "gpu")), "OMP_NUM_THREADS": "1"}

import numpy
import torch
from opinfo_compare import canonical, difference, leaves
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map, tree_map_only

SAMPLES, LOOKED_AT = 12, 240
SECONDS = 600  # for one operator
WIDER = {torch.float16: torch.float64, torch.bfloat16: torch.float64, torch.float32: torch.float64}
WIDER |= {torch.complex64: torch.complex128}
# These take some tensors from the host, wherever the first one is.
HOST_ARGUMENTS = ("tensor_split",)


class Watcher(TorchDispatchMode):
    """Notices whether an operator draws random numbers, which each device does in its own way."""

    drew = False

    def __torch_dispatch__(self, function, _types, args=(), kwargs=None):
        before = torch.get_rng_state() if torch.Tag.nondeterministic_seeded in function.tags else None
        result = function(*args, **kwargs or {})
        self.drew |= before is not None and not torch.equal(before, torch.get_rng_state())
        return result


def copied(tensor, device, wide):
    """Copy a tensor with its strides and its offset, which choose the kernel."""
    dtype = WIDER.get(tensor.dtype, tensor.dtype) if wide else tensor.dtype
    plain = tensor.detach().resolve_conj().resolve_neg()
    if plain.layout != torch.strided:
        copy = plain.to(device, dtype, copy=True)
    else:
        storage = torch.empty(0, dtype=plain.dtype).set_(plain.untyped_storage()).to(device, dtype, copy=True)
        copy = storage.as_strided(plain.shape, plain.stride(), plain.storage_offset()).detach()
    return copy.requires_grad_(tensor.requires_grad)


def moved(operator, inputs, device, wide):
    def move(value):
        if isinstance(value, torch.Tensor):
            return copied(value, device, wide)
        if isinstance(value, torch.dtype):
            return WIDER.get(value, value) if wide else value
        if isinstance(value, str | torch.device) and str(value) == "cpu":
            return type(value)(device)
        return value

    first, args, kwargs = inputs
    args = args if operator.name in HOST_ARGUMENTS else tree_map(move, args)
    return tree_map(move, first), args, tree_map(move, kwargs)


def compute(operator, sample, inputs, gradients, device="cpu", wide=False):
    first, args, kwargs = inputs = moved(operator, inputs, device, wide)
    result = sample.output_process_fn_grad(operator.op(first, *args, **kwargs))
    if gradients:
        outputs = [each for each in leaves(result) if getattr(each, "requires_grad", False)]
        sources = [each for each in leaves(inputs) if getattr(each, "requires_grad", False)]
        weights = [torch.arange(each.numel()).cos().reshape(each.shape).to(each) for each in outputs]
        result = torch.autograd.grad(outputs, sources, weights, allow_unused=True)
    else:
        result = canonical(operator.name, result, first, args, kwargs)
    return tree_map_only(torch.Tensor, lambda each: each.detach().cpu().clone(), leaves(result))


def attempt(*args, **kwargs):
    try:
        return compute(*args, **kwargs)
    except Exception as error:
        return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:200]}"


def samples_of(operator, dtype, gradients):
    """Spread the samples over the operator's list, whose first ones are all alike."""
    for seed in (torch.manual_seed, numpy.random.seed, random.seed):
        seed(0)
    with patch("torch.cuda.is_available", return_value=False):  # or some lists grow on one side only
        every = list(islice(operator.sample_inputs_func(operator, "cpu", dtype, gradients), LOOKED_AT))
    count = min(len(every), SAMPLES)
    chosen = [every[index * len(every) // count] for index in range(count)]
    if operator.name == "linalg.lstsq":  # Few of the CPU's samples ask for the one driver that a GPU has.
        for sample in chosen[::2]:
            sample.kwargs["driver"] = "gels"
    return chosen


def judge(got, want, exact, dtype):
    if isinstance(got, str):
        return "differs", got
    why = difference(got, want, exact, dtype)
    return ("differs", why) if why else ("agrees", None)


def on_gpu(operator, sample, dtype, gradients, saved):
    inputs = sample.input, sample.args, sample.kwargs
    with Watcher() as watcher:
        if isinstance(attempt(operator, sample, inputs, False), str):  # the CPU may lack this type
            attempt(operator, sample, inputs, False, wide=True)
    arbitrary = watcher.drew or "empty" in operator.name  # which is not initialised
    want = attempt(operator, sample, inputs, gradients)
    exact = attempt(operator, sample, inputs, gradients, wide=True) if dtype in WIDER else "none"
    tensors = [copied(each, "cpu", False) for each in leaves(inputs) if isinstance(each, torch.Tensor)]
    saved.append(None if arbitrary else (tensors, want))
    if not operator.supports_dtype(dtype, "cuda"):
        return None, None
    if gradients and dtype not in operator.supported_backward_dtypes("cuda"):
        return None, None
    got = attempt(operator, sample, inputs, gradients, "cuda")
    want = exact if isinstance(want, str) else want  # the CPU may lack this type
    if isinstance(want, str):
        return "skipped" if isinstance(got, str) else "ran", None
    if arbitrary and not isinstance(got, str):
        return "ran", None
    return judge(got, want, exact, dtype)


def on_pypi(operator, sample, dtype, gradients, saved):
    if (entry := saved.pop(0) if saved else None) is None:
        return "skipped", None
    theirs, got = iter(entry[0]), entry[1]
    inputs = tree_map_only(torch.Tensor, lambda _: next(theirs), (sample.input, sample.args, sample.kwargs))
    if isinstance(want := attempt(operator, sample, inputs, gradients), str):
        return "skipped" if operator.supports_dtype(dtype, "cpu") else None, None
    exact = attempt(operator, sample, inputs, gradients, wide=True) if dtype in WIDER else "none"
    return judge(got, want, exact, dtype)


def run_operator(side, operator, dtype, gradients, file):
    verdicts, notes = Counter(), []
    if not any(operator.supports_dtype(dtype, device) for device in ("cpu", "cuda")):
        return verdicts, notes
    if gradients and not operator.supports_autograd:
        return verdicts, notes
    try:
        samples = samples_of(operator, dtype, gradients)
    except Exception:  # they cannot be made on the CPU in this type
        return {"skipped": 1}, notes
    saved = torch.load(file, weights_only=False) if side == "pypi" and file.exists() else []
    for index, sample in enumerate(samples):
        verdict, why = (on_gpu if side == "gpu" else on_pypi)(operator, sample, dtype, gradients, saved)
        verdicts.update([verdict] if verdict else [])
        notes += [f"sample {index}: {why}"] if why else []
    if side == "gpu":
        torch.save(saved, file)
    return verdicts, notes


def main(side, file, tensors):
    warnings.simplefilter("ignore")
    name = file.stem
    gradients = name == "gradients"
    dtype = torch.float32 if gradients else getattr(torch, name)
    tensors.mkdir(parents=True, exist_ok=True)
    with file.open("a+", buffering=1) as results:
        results.seek(0)
        done = {row["operator"] for row in map(json.loads, results) if "verdicts" in row}
        for operator in (each for each in op_db if each.full_name not in done):
            row = {"operator": operator.full_name}
            print(json.dumps(row), file=results)
            signal.alarm(SECONDS)
            verdicts, notes = run_operator(side, operator, dtype, gradients, tensors / operator.full_name)
            print(json.dumps({**row, "verdicts": verdicts, "notes": notes}), file=results)


if __name__ == "__main__":
    main(sys.argv[1], *map(Path, sys.argv[2:]))
