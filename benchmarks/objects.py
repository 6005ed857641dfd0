"""Compare the sample's objects with those of the plain commands: symbols, kernels and device code.

SCRATCH is that of the `sample` benchmark, which must have run. Early inlining is off on both sides, so that
device functions must be equal byte for byte.
"""

import argparse
import io
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from elftools.elf.elffile import ELFFile

from buildkit.binaries import offload

LOSSES = ("strong symbols lost", "weak symbols lost and still called", "kernels lost")


@dataclass
class Contents:
    """What objects offer: their exported symbols, their GPU kernels and the machine code of those."""

    strong: set[str] = field(default_factory=set)
    weak: set[str] = field(default_factory=set)  # copies of inline functions and templates, mostly
    needed: set[str] = field(default_factory=set)
    kernels: set[str] = field(default_factory=set)
    code: dict[str, bytes] = field(default_factory=dict)  # of each device function


def _add_device(contents: Contents, target: str, code: bytes) -> None:
    elf = ELFFile(io.BytesIO(code))
    for symbol in elf.get_section_by_name(".symtab").iter_symbols():
        if symbol.name.endswith(".kd"):
            contents.kernels.add(f"{target} {symbol.name[:-3]}")
        elif symbol["st_info"]["type"] == "STT_FUNC" and symbol["st_size"]:
            section = elf.get_section(symbol["st_shndx"])
            start = symbol["st_value"] - section["sh_addr"] + section["sh_offset"]
            contents.code[f"{target} {symbol.name}"] = code[start : start + symbol["st_size"]]


def read(paths: Iterable[Path]) -> Contents:
    contents = Contents()
    for path in paths:
        for symbol in ELFFile(io.BytesIO(path.read_bytes())).get_section_by_name(".symtab").iter_symbols():
            binding = symbol["st_info"]["bind"]
            # The __hip_ names hold a hash of the command line.
            if binding == "STB_LOCAL" or symbol.name.startswith(("__hip_cuid_", "__hip_gpubin_handle_")):
                continue
            if symbol["st_shndx"] == "SHN_UNDEF":
                contents.needed.add(symbol.name)
            elif symbol["st_other"]["visibility"] == "STV_DEFAULT":
                (contents.strong if binding == "STB_GLOBAL" else contents.weak).add(symbol.name)
        for code in offload.read_code(path):
            _add_device(contents, str(code.target), code.data)
    return contents


def differences(ours: Contents, plain: Contents) -> dict[str, set[str]]:
    shared = plain.code.keys() & ours.code.keys()
    changed = {name for name in shared if ours.code[name] != plain.code[name]}
    return {
        "strong symbols lost": plain.strong - ours.strong,
        "strong symbols gained": ours.strong - plain.strong,
        "weak symbols lost": plain.weak - ours.weak,
        "weak symbols lost and still called": (plain.weak - ours.weak) & ours.needed,
        "kernels lost": plain.kernels - ours.kernels,
        "kernels gained": ours.kernels - plain.kernels,
        "device functions with other bytes": changed,
        "device functions of another size": {n for n in changed if len(ours.code[n]) != len(plain.code[n])},
    }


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
        ours, plain = read([folder / "ours.o"]), read(files)
        counts.update({"jobs": 1, "sources": len(files), "strong symbols": len(plain.strong)})
        counts.update({"weak symbols": len(plain.weak), "kernels": len(plain.kernels)})
        counts.update({"device functions": len(plain.code)})
        for kind, names in differences(ours, plain).items():
            counts.update({kind: len(names)})
            if names and args.names:
                job = Path(json.loads((folder / "seconds.json").read_text())["name"]).name
                print(f"{job}: {len(names)} {kind}:", *(name[:150] for name in sorted(names)[: args.names]))
    for kind, count in counts.items():
        print(f"{count:8} {kind}")
    return int(not counts or any(counts[kind] for kind in LOSSES))
