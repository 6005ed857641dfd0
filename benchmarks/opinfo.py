"""Run PyTorch's OpInfo database on a bundle: the simulated GPU against the CPU, and the CPU against PyPI's.

It installs the bundle and PyPI's torch into a scratch folder, and carries on from the results that are there.
The CPUs are compared once for all the GPUs of a bundle. opinfo.yaml explains each known difference.
Any other gives exit code 1.

Each operator gets up to 12 samples in each pass. A result agrees if its error, relative to the value's size
plus the typical size in its tensor, is under 1e-9 in float64, 1e-4 in float32, 4e-3 in float16 and 3e-2 in
bfloat16. It also agrees if it is about as near to the float64 result as the reference is, or, from float32
up, if both are under 32 times the type's epsilon. "Only ran" counts samples that are random, are not
initialised or have no CPU version, and "Not compared" those that the reference cannot compute.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path

import yaml
from packaging.version import Version

from buildkit.errors import InputError
from buildkit.wheels.manifest import INSTALLED, Manifest

HERE = Path(__file__).resolve().parent
WORKER = HERE / "support/opinfo_worker.py"
PASSES = ("float32", "float16", "bfloat16", "float64", "complex64", "int64", "gradients")
SIDES = {"gpu": "Simulated GPU against our CPU", "pypi": "Our CPU against PyPI's"}
HELPERS = ("numpy", "expecttest", "packaging")


def install(bundle: Path, scratch: Path) -> None:
    manifest, venv, reference = Manifest.read(bundle), scratch / "venv", scratch / "reference"
    version = next((Version(each.version).public for each in manifest.wheels if each.name == "torch"), None)
    if not version:
        raise InputError(f"{bundle} has no torch.", "Name a bundle that has.")
    if not (venv / INSTALLED).exists():
        subprocess.run([bundle / "install.sh", "--force", "--venv", venv], check=True)
    elif Manifest.read(venv, INSTALLED).wheels != manifest.wheels:
        raise InputError(f"{scratch} holds the results of other wheels.", "Name another folder.")
    if not reference.exists():
        subprocess.run([sys.executable, "-m", "venv", reference], check=True)
    for place, more in ((venv, ()), (reference, (f"torch=={version}",))):
        pip = [place / "bin/python", "-m", "pip", "install", "--quiet", "--no-compile"]
        subprocess.run([*pip, *HELPERS, *more], check=True)


def read(file: Path) -> dict[str, dict]:
    """Return each operator's last row. The worker writes one with no verdict when it begins."""
    rows = map(json.loads, file.read_text().splitlines() if file.exists() else ())
    return {row["operator"]: row for row in rows}


def run(command: list, file: Path) -> None:
    """Start the worker again after each operator that ends it, and record that as the operator's result."""
    file.parent.mkdir(parents=True, exist_ok=True)
    # Some samples come in the order of a set, which must be the same on both sides.
    variables = {"PYTHONHASHSEED": "0", "ROCFFT_RTC_CACHE_PATH": str(file.with_name("rocfft.db"))}
    options = {"env": os.environ | variables, "capture_output": True, "errors": "replace"}
    while (done := subprocess.run(command, **options)).returncode:
        begun = [name for name, row in read(file).items() if "verdicts" not in row]
        if not begun:
            sys.exit(f"The worker did not start:\n{done.stderr[-2000:]}")
        why = f"exit code {done.returncode}: {done.stderr.strip()[-400:]}"
        with file.open("a") as stream:
            print(json.dumps({"operator": begun[0], "verdicts": {"differs": 1}, "notes": [why]}), file=stream)


def cause_of(known: list[dict], side: str, name: str, row: dict) -> dict | None:
    """Find the entry that explains every failed sample of an operator."""
    for entry in known:
        if (
            entry["side"] == side
            and name in entry.get("passes", PASSES)
            and any(fnmatchcase(row["operator"], pattern) for pattern in entry["operators"])
            and all(entry.get("sign", "") in note for note in row["notes"])
        ):
            return entry
    return None


def report(results: dict[str, Path], passes: list[str]) -> int:
    known, unexplained = yaml.safe_load((HERE / "opinfo.yaml").read_text()), 0
    for side, title in SIDES.items():
        print(f"\n{title}\n| Pass | Operators | Samples | Agree | Only ran | Not compared | Differ |")
        causes: dict[str, set[str]] = {}
        problems = []
        for name in passes:
            rows = [row for row in read(results[side] / f"{name}.jsonl").values() if row.get("verdicts")]
            count = sum((Counter(row["verdicts"]) for row in rows), Counter())
            kinds = [count[kind] for kind in ("agrees", "ran", "skipped", "differs")]
            print("|", " | ".join(map(str, [name, len(rows), sum(kinds), *kinds])), "|")
            for row in (row for row in rows if row["notes"]):
                if entry := cause_of(known, side, name, row):
                    causes.setdefault(f"{entry['whose']}: {entry['why']}", set()).add(row["operator"])
                else:
                    problems.append(f"UNEXPLAINED {row['operator']} in {name}: {row['notes'][0]}")
        print(*(f"{why}\n  {', '.join(sorted(names))}" for why, names in causes.items()), *problems, sep="\n")
        unexplained += len(problems)
    return int(unexplained > 0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--arch", help="the simulated GPU (default: the bundle's)")
    parser.add_argument("--passes", nargs="+", choices=PASSES, default=PASSES)
    parser.add_argument("--strict", action="store_true", help="as `buildkit simulate --strict`")
    args = parser.parse_args()
    scratch = args.scratch.absolute()
    install(args.bundle.absolute(), scratch)
    folders = {"gpu": (args.arch or "default") + "-strict" * args.strict, "pypi": "pypi"}
    results = {side: scratch / "results" / folder for side, folder in folders.items()}
    simulate = [sys.executable, "-m", "buildkit", "simulate", "--venv", scratch / "venv"]
    simulate += ["--strict"] * args.strict
    pythons = {
        "gpu": [*simulate, *(["--arch", args.arch] if args.arch else []), "--", "python"],
        "pypi": [scratch / "reference/bin/python"],
    }

    def one_pass(name: str) -> None:
        on_gpu, on_pypi = (results[side] / f"{name}.jsonl" for side in SIDES)
        samples = scratch / "samples" / name
        run([*pythons["gpu"], WORKER, "gpu", on_gpu, samples], on_gpu)
        if read(on_gpu).keys() - {operator for operator, row in read(on_pypi).items() if "verdicts" in row}:
            run([*pythons["pypi"], WORKER, "pypi", on_pypi, samples], on_pypi)
        print(f"{name} is done.", flush=True)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(one_pass, args.passes))
    return report(results, args.passes)
