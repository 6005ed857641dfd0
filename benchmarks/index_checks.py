"""Measure what PyTorch's checks of indices cost on gfx900, in bytes of code and in wave instructions.

It compiles four of the reference build's files with no trap in CUDA_KERNEL_ASSERT, and puts
that code in place of the checked code in a copy of the environment's libtorch_hip.so. VENV is an environment
with the reference build's bundle. The code objects stay in SCRATCH.
"""

import argparse
import io
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from elftools.elf.elffile import ELFFile

from benchmarks.support import reference
from buildkit.binaries import offload, strip
from buildkit.engine.build import SOURCE
from buildkit.sandbox import Bind
from buildkit.simulator import LOG_VARIABLE, read_launches

MACROS = f"{SOURCE}/c10/macros/Macros.h"
# Each has its file, a part of its kernel's name, and its call.
OPERATORS = {
    "embedding": ("Indexing", "indexSelect", "F.embedding(ids, table)"),
    "index": ("IndexKernel", "index_elementwise", "table[ids]"),
    "gather": ("ScatterGatherKernel", "scatter_gather", "table.gather(0, ids[:, None].expand(-1, 512))"),
    "nll_loss": ("Loss", "nll_loss", "F.nll_loss(table, ids)"),
}
PROGRAM = """
import torch, torch.nn.functional as F
table, ids = torch.rand(512, 512).cuda(), torch.randperm(512).cuda()
"""


def compile_unchecked(scratch: Path) -> dict[str, bytes]:
    package, folder = reference.configured()["torch"], reference.BUILT["torch"]
    with reference.reading(package, scratch) as sandbox:
        # The condition stays, as each lambda must capture what it does in the host's code.
        text = sandbox.host(MACROS).read_text().replace("{ __builtin_trap(); }", "{}")
        (scratch / "Macros.h").write_text(text)
        inside = sandbox.extended(
            Bind(scratch, "/tmp/out", writable=True), Bind(scratch / "Macros.h", MACROS)
        )
        commands = reference.commands(sandbox, folder)
        codes = {}
        for name, (stem, _, _) in OPERATORS.items():
            if not (scratch / f"{stem}.co").exists():
                words = shlex.split(
                    next(each for job, each in commands.items() if job.endswith(f"/{stem}.hip.o"))
                )
                device = ["--offload-device-only", "--no-gpu-bundle-output", "-o", f"/tmp/out/{stem}.co"]
                start = next(at for at, word in enumerate(words) if word.endswith("clang++"))
                inside.run(
                    [*words[start : words.index("-MD")], *device, "-x", "hip", "-c", words[-1]], folder
                )
            codes[name] = strip.strip_code((scratch / f"{stem}.co").read_bytes())
        return codes


def kernels_of(code: bytes) -> set[str]:
    symbols = ELFFile(io.BytesIO(code)).get_section_by_name(".dynsym").iter_symbols()
    return {each.name for each in symbols if each.name.endswith(".kd")}


def text_size(code: bytes) -> int:
    return ELFFile(io.BytesIO(code)).get_section_by_name(".text").data_size


def find_twin(library: Path, code: bytes) -> tuple[int, bytes]:
    """Return the place and content of the library's code object that has the same kernels."""
    kernels = kernels_of(code)
    for twin in offload.read_code(library):
        if twin.place and min(kernels).encode() in twin.data and kernels_of(twin.data) == kernels:
            return twin.place, twin.data
    raise LookupError(f"{library} is not from the reference build.")


def count_instructions(venv: Path, log: Path) -> dict[str, int]:
    log.unlink(missing_ok=True)
    program = PROGRAM + "".join(f"{call}.cpu()\n" for _, _, call in OPERATORS.values())
    command = [sys.executable, "-m", "buildkit", "simulate", "--venv", venv, "--", "python", "-c", program]
    subprocess.run(command, env={**os.environ, LOG_VARIABLE: str(log)}, check=True)
    launches = read_launches(log)
    return {
        name: sum(each.instructions for each in launches if word in each.kernel)
        for name, (_, word, _) in OPERATORS.items()
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("venv", type=Path)
    parser.add_argument("scratch", type=Path)
    args = parser.parse_args()
    (scratch := args.scratch.absolute()).mkdir(parents=True, exist_ok=True)
    codes, venv = compile_unchecked(scratch), args.venv.absolute()
    library = next(venv.glob("lib/*/site-packages/torch/lib/libtorch_hip.so"))
    twins = {name: find_twin(library, code) for name, code in codes.items()}
    checked = count_instructions(venv, scratch / "launches")
    original = library.rename(library.with_suffix(".checked"))
    try:
        with Path(shutil.copy(original, library)).open("r+b") as stream:
            for name, (place, twin) in twins.items():
                assert len(codes[name]) <= len(twin)
                os.pwrite(stream.fileno(), codes[name], place)
        unchecked = count_instructions(venv, scratch / "launches")
    finally:
        original.replace(library)
    print("| Operator | Wave instructions: without, with | Bytes of its file's code: without, with |")
    for name, code in codes.items():
        pairs = (unchecked[name], checked[name]), (text_size(code), text_size(twins[name][1]))
        print("|", name, *(f"| {old:,}, {new:,} ({new / old - 1:+.1%})" for old, new in pairs), "|")
    return 0
