"""Compare PyTorch's own convolutions with MIOpen's, on a simulated GPU: wave instructions and working memory.

The bundle runs inside the toolchain, which has the compiler that MIOpen needs.
"""

import argparse
import json
import zipfile
from itertools import pairwise
from pathlib import Path

from buildkit.cache import cache_dir
from buildkit.sandbox import Bind
from buildkit.toolchains.managed import ManagedToolchain
from buildkit.wheels.manifest import Manifest
from tests.simulator.workbench import Workbench

# Channels in and out, the image's side, the window's side, the stride and the groups.
LAYERS = {
    "7 x 7 with stride 2, 3 to 64 channels, 112 pixels square": (3, 64, 112, 7, 2, 1),
    "3 x 3, 64 channels, 56 pixels square": (64, 64, 56, 3, 1, 1),
    "1 x 1, 256 to 64 channels, 28 pixels square": (256, 64, 28, 1, 1, 1),
    "3 x 3 depthwise, 96 channels, 56 pixels square": (96, 96, 56, 3, 1, 96),
}
LARGEST_ERROR = 1e-4


def measure(bench: Workbench, target: str, miopen: bool) -> list[dict]:
    outcome = bench.run(
        target,
        ["python3", "/support/convolution_worker.py", json.dumps(list(LAYERS.values()))],
        Bind(Path(__file__).with_name("support"), "/support"),
        PYTHONPATH="/build/site",
        HOME="/build",
        BUILDKIT_MIOPEN=str(int(miopen)),
    )
    rows = [json.loads(line) for line in outcome.lines()]
    marks = [index for index, launch in enumerate(outcome.launches) if "arange" in launch.kernel]
    for row, (first, last) in zip(rows, list(pairwise(marks))[::2], strict=True):
        row["instructions"] = sum(launch.instructions for launch in outcome.launches[first + 1 : last])
        row["right"] = row["error"] < LARGEST_ERROR and row["miopen"] == miopen
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("scratch", type=Path)
    args = parser.parse_args()
    manifest, scratch = Manifest.read(args.bundle), args.scratch.absolute()
    for wheel in manifest.wheels:
        with zipfile.ZipFile(args.bundle / wheel.file) as archive:
            archive.extractall(scratch / "site")
    (toolchain := ManagedToolchain(cache_dir())).ensure()
    own, miopen = (measure(Workbench(toolchain, scratch), manifest.targets[0], on) for on in (False, True))
    print("| Layer | Million instructions, PyTorch | MIOpen | Working memory in MB, PyTorch | MIOpen |")
    for name, *both in zip(LAYERS, own, miopen, strict=True):
        figures = [f"{row[key] / 1e6:.1f}" for key in ("instructions", "bytes") for row in both]
        print("|", " | ".join([name, *figures]), "|", *(f"WRONG: {row}" for row in both if not row["right"]))
    return int(not all(row["right"] for row in own + miopen))
