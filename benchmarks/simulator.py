"""Measure the simulated GPU's speed, and check it on more than its tests have time for.

speed           wave instructions a second on rocBLAS's sgemm
gemm            rocBLAS's GEMM against the CPU, in each type and on each target, with a bundle's kernel files
gfx803          what it costs, in wave instructions, to leave out rocBLAS's assembly kernels
quantise PATH   a libbitsandbytes_rocm*.so against the CPU, on each target that it has code for
libraries       rocSOLVER, rocSPARSE, rocRAND and hipFFT against the CPU, on each target
strict          strict mode's speed, and what it finds in those libraries and in rocBLAS on gfx900
gaps [PATH...]  the instructions that it lacks for ROCm's libraries, or for others or folders of objects
"""

import argparse
import itertools
import re
import shutil
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from buildkit.binaries import offload
from buildkit.binaries.elf_file import open_elf
from buildkit.cache import cache_dir
from buildkit.gpus import load_profiles
from buildkit.gpus.selection import NO_COMGR_CACHE
from buildkit.simulator import DEFAULT_SEED, EXECUTED_TARGETS, REPORTS_VARIABLE, Launch
from buildkit.toolchains.managed import ManagedToolchain
from tests.simulator.workbench import Outcome, Workbench

GOAL_MILLIONS = 25
SPEED_SIZES, RUNS = (512, 1024), 3
TRANSPOSES = ("NN", "NT", "TN", "TT")
GEMM_TYPES = ("float16", "float16+32", "float32", "float64")
GEMM_SHAPES = ("1,1,1", "3,5,7", "33,17,65", "1,129,31", "127,1,63", "65,67,1", "131,97,129", "259,130,71")
COSTED = (
    *(
        f"float32,{each}"
        for each in ("NN,1024,1024,16", "NN,512,512,512", "NT,512,512,512", "TN,512,512,512")
    ),
    *("float32,TN,1024,8,1024", "float32,NN,3136,64,576", "float64,NN,256,256,256"),
)
QUANTISERS = ("blocks", "vector_product", "matrix_product", "int8_rows")
ROUTINES = ("solve", "eigenvalues", "singular_values", "sparse_sort", "random_numbers", "fourier_transform")
RACING_ROUTINES = ("cholesky", "tall_lu", "jacobi_singular_values", "indefinite")
LIBRARIES = ("rocblas", "rocsolver", "rocsparse", "rocrand")
SAMPLE_BYTES = 16 << 20  # of each library's code, for each target


def products_of(outcome: Outcome) -> list[Launch]:
    """Pick the one kernel of each product that multiplies, which has its macro tile in its name."""
    return [launch for launch in outcome.launches if re.match(r"Cijk_.*_MT\d", launch.kernel)]


def speed(bench: Workbench) -> bool:
    met = True
    for target, size in itertools.product(EXECUTED_TARGETS, SPEED_SIZES):
        products = products_of(bench.python(target, "gemm.py", *[f"float32,NN,{size},{size},{size}"] * RUNS))
        millions = statistics.median(each.instructions / each.cpu_seconds for each in products) / 1e6
        print(f"{target}, {size}: {millions:.0f} million wave instructions a CPU second", flush=True)
        met &= millions >= GOAL_MILLIONS
    return met


def gemm(bench: Workbench) -> bool:
    products = [",".join(each) for each in itertools.product(GEMM_TYPES, TRANSPOSES, GEMM_SHAPES)]
    met = True
    for target in EXECUTED_TARGETS:
        outcome = bench.python(target, "gemm.py", *products, binds=bench.bundled_kernels(target))
        results = list(zip(outcome.lines(), products_of(outcome), strict=True))
        wrong = [(line, launch) for line, launch in results if not line.endswith(" right")]
        kernels = len({launch.kernel for _, launch in results})
        print(f"{target}: {len(products) - len(wrong)} of {len(products)} right, by {kernels} kernels")
        for line, launch in wrong:
            print(f"  {line}: {launch.kernel}")
        met &= not wrong
    return met


def gfx803(bench: Workbench) -> bool:
    whole, cut = (
        bench.python("gfx803", "gemm.py", *COSTED, binds=binds)
        for binds in ((), bench.bundled_kernels("gfx803"))
    )
    rows = zip(whole.lines(), products_of(whole), cut.lines(), products_of(cut), strict=True)
    for line, before, bundled, after in rows:
        print(
            f"{line} in {before.instructions}; with a bundle's kernels {bundled.partition(' ')[2]} in "
            f"{after.instructions}, or {after.instructions / before.instructions:.2f} times as many"
        )
    return all(line.endswith(" right") for line in cut.lines())


def quantise(bench: Workbench, paths: list[Path]) -> bool:
    # PyPI's library links hipBLASLt by an older name.
    (bench.folder / "libhipblaslt.so.0").symlink_to(f"{bench.toolchain.rocm.libraries}/libhipblaslt.so.1")
    verdicts = []
    for path in paths:
        shutil.copyfile(path, bench.folder / "library.so")
        for target in sorted(offload.targets_in(path) & set(EXECUTED_TARGETS)):
            variables = {**NO_COMGR_CACHE, "LD_LIBRARY_PATH": "/build"}
            outcome = bench.python(target, "quantise.py", "/build/library.so", *QUANTISERS, **variables)
            print(f"{target}: {', '.join(outcome.output.splitlines())}\n{outcome.errors}", end="", flush=True)
            verdicts.append(outcome.output.count(" right") == len(QUANTISERS))
    if not verdicts:
        print(f"Name a library with code for one of {', '.join(EXECUTED_TARGETS)}.")
    return bool(verdicts) and all(verdicts)


def libraries(bench: Workbench) -> bool:
    met = True
    for target in EXECUTED_TARGETS:
        outcome = bench.python(target, "libraries.py", *ROUTINES)
        print(f"{target}: {', '.join(outcome.output.splitlines())}\n{outcome.errors}", end="", flush=True)
        met &= outcome.output.count(" right") == len(ROUTINES)
    return met


def strict(bench: Workbench) -> bool:
    options = {"strict": DEFAULT_SEED, REPORTS_VARIABLE: "/build/reports"}
    products = ["float32,NN,512,512,512"] * RUNS
    plain, checked = (
        statistics.median(
            each.cpu_seconds for each in products_of(bench.python("gfx900", "gemm.py", *products, **mode))
        )
        for mode in ({}, options)
    )
    print(f"Strict mode multiplies at {plain / checked:.0%} of the plain speed.")
    outcome = bench.python("gfx900", "libraries.py", *ROUTINES, *RACING_ROUTINES, **options)
    print(outcome.output, outcome.errors, (bench.folder / "reports").read_text(), sep="\n")
    return checked <= 3 * plain


def code_objects(path: Path, target: str) -> Iterator[bytes]:
    """Yield the target's code objects in a library, an object, or a kernel file with its name."""
    if path.suffix in (".co", ".hsaco"):
        yield from [path.read_bytes()] * (target in path.name)
        return
    yield from (code.data for code in offload.read_code(path, [target, load_profiles()[target].generic]))


def sample(files: list[Path], target: str, scratch: Path) -> bytes:
    """Return an equal share of the machine code of every code object, from its start."""
    texts = []
    for code in (code for file in files for code in code_objects(file, target)):
        scratch.write_bytes(code)
        with open_elf(scratch) as binary:
            if section := binary.section(".text"):
                texts.append(code[section.offset : section.offset + section.size])
    return b"".join(up_to_an_end(text, SAMPLE_BYTES // len(texts)) for text in texts)


def up_to_an_end(code: bytes, size: int) -> bytes:
    """Cut code after the first s_endpgm that follows `size` bytes."""
    end = code.find((0xBF810000).to_bytes(4, "little"), size)
    return code[: end + 4] if end >= 0 and end % 4 == 0 else code


def gaps(bench: Workbench, paths: list[Path]) -> bool:
    folder = bench.toolchain.path / bench.toolchain.rocm.libraries.lstrip("/")
    groups = {str(path): sorted(path.rglob("*.o")) if path.is_dir() else [path] for path in paths} or {
        **{name: [folder / f"lib{name}.so"] for name in LIBRARIES},
        "rocblas's kernel files": sorted(folder.glob("rocblas/*/library/*co")),
    }
    found = defaultdict(set)
    for (name, files), target in itertools.product(groups.items(), EXECUTED_TARGETS):
        (bench.folder / "code").write_bytes(sample(files, target, bench.folder / "object"))
        count, *lines = bench.python(target, "survey.py", target, "code").lines()
        print(f"{name}, {target}: {count} instructions, {len(lines)} gaps", flush=True)
        for line in lines:
            found[line].add(target)
    for line, targets in sorted(found.items()):
        print(f"{line} ({', '.join(sorted(targets))})")
    return not found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "what", choices=("speed", "gemm", "gfx803", "quantise", "libraries", "strict", "gaps")
    )
    parser.add_argument("paths", nargs="*", type=Path, help="libraries; for gaps, also folders of objects")
    args = parser.parse_args()
    checks = {"speed": speed, "gemm": gemm, "gfx803": gfx803, "libraries": libraries, "strict": strict}
    checks |= {"gaps": partial(gaps, paths=args.paths), "quantise": partial(quantise, paths=args.paths)}
    toolchain = ManagedToolchain(cache_dir())
    toolchain.ensure()
    with tempfile.TemporaryDirectory() as folder:
        bench = Workbench(toolchain, Path(folder))
        met = checks[args.what](bench)
    return 0 if met else 1
