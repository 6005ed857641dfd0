"""Compare the sample's objects with those of the plain commands: symbols, kernels and device code.

python benchmarks/same_objects.py SCRATCH [--names 3]    (after sample.py)
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import objects

LOSSES = ("strong symbols lost", "weak symbols lost and still called", "kernels lost")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--names", type=int, default=0, help="how many to show of each difference")
    args = parser.parse_args()
    counts: Counter[str] = Counter()
    for folder in sorted(path.parent for path in args.scratch.glob("results/*/seconds.json")):
        if not (folder / "ours.o").exists():
            continue
        files = list(folder.glob("plain*.o"))
        ours, plain = objects.read([folder / "ours.o"]), objects.read(files)
        counts.update({"jobs": 1, "sources": len(files), "strong symbols": len(plain.strong)})
        counts.update({"weak symbols": len(plain.weak), "kernels": len(plain.kernels)})
        counts.update({"device functions": len(plain.code)})
        for kind, names in objects.differences(ours, plain).items():
            counts.update({kind: len(names)})
            if names and args.names:
                job = Path(json.loads((folder / "seconds.json").read_text())["name"]).name
                print(f"{job}: {len(names)} {kind}:", *(name[:150] for name in sorted(names)[: args.names]))
    for kind, count in counts.items():
        print(f"{count:8} {kind}")
    return int(not counts or any(counts[kind] for kind in LOSSES))


if __name__ == "__main__":
    raise SystemExit(main())
