"""Compile PyTorch's riskiest GPU code for targets that have no whole build.

These are the ten heaviest HIP files, and all that use inline assembly or exchange values between lanes. It
takes the commands of the reference build, and carries on from the code objects in SCRATCH.
"""

import argparse
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.support import reference
from buildkit.compiling import sizing
from buildkit.compiling.tuning import Measured
from buildkit.engine.build import SOURCE
from buildkit.sandbox import Bind, CommandFailed

HEAVIEST = 10
LANES = re.compile(
    r"\basm\b|__builtin_amdgcn|__shfl|__ballot|__activemask|\bWARP_(SHFL|BALLOT|SYNC)|\bget(LaneId|LaneMask)"
    r"|\bBitfield<|cub::(Warp|Block)"
)
# These only wrap the intrinsics, and are included far more often than they are used.
WRAPPERS = ("DeviceUtils.cuh", "AsmUtils.cuh", "cub.cuh")


def uses_lanes(source: Path, includes: Path) -> bool:
    """Search a source and the GPU headers of PyTorch's that it includes."""
    reached = [source]
    for path in reached:
        text = path.read_text(errors="replace") if path.is_file() and path.name not in WRAPPERS else ""
        if LANES.search(text):
            return True
        headers = {includes / name for name in re.findall(r'#include [<"](\S+\.(?:cuh|hip))', text)}
        reached += headers.difference(reached)
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("targets", nargs="+")
    args = parser.parse_args()
    (scratch := args.scratch.absolute()).mkdir(parents=True, exist_ok=True)
    package, folder = reference.configured()["torch"], reference.BUILT["torch"]
    costs = Measured.load(reference.DATA["torch"]).costs
    with reference.reading(package, scratch) as sandbox:
        commands = reference.commands(sandbox, folder, "cmake.ninja")
        hip = [job for job, command in commands.items() if reference.is_hip(command)]
        hip.sort(key=lambda job: costs.get(job, (0, 0)), reverse=True)
        includes = sandbox.host(f"{SOURCE}/aten/src")
        sources = {job: sandbox.host(commands[job].rpartition(" ")[2]) for job in hip}
        chosen = [job for job in hip if job in hip[:HEAVIEST] or uses_lanes(sources[job], includes)]
        inside = sandbox.extended(Bind(scratch, "/tmp/out", writable=True))

        def compiles(target: str, job: str) -> bool:
            name = f"{target}-{hip.index(job)}-{sources[job].stem}.co"
            words = shlex.split(commands[job].replace(f"arch={reference.TARGET}", f"arch={target}"))
            flags = words[1 : words.index("-MD")]
            try:
                if not (scratch / name).exists():
                    ending = ["-o", f"/tmp/out/{name}", "-x", "hip", "-c", words[-1]]
                    inside.run([*flags, "--offload-device-only", *ending], folder)
            except CommandFailed as error:
                print(f"{sources[job].name} does not compile for {target}:\n{error}", flush=True)
            return (scratch / name).exists()

        failed = False
        with ThreadPoolExecutor(sizing.usable_cpus()) as pool:
            for target in args.targets:
                good = sum(pool.map(compiles, [target] * len(chosen), chosen))
                print(f"{target}: {good} of {len(chosen)} files compile; PyTorch has {len(hip)}.", flush=True)
                failed |= good < len(chosen)
    return int(failed)
