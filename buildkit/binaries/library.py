"""All that the checks need to know of one library, read in one pass."""

import struct
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from buildkit.binaries import elf, offload, rocblas
from buildkit.binaries.image import EM_AMDGPU, MAGIC, DamagedError, Image, open_image
from buildkit.binaries.registry import registered
from buildkit.binaries.targets import TargetId, machine_of


@dataclass(frozen=True)
class Library:
    summary: elf.Summary
    symbols: elf.Symbols
    bundles: Counter[frozenset[TargetId]]  # how many bundles hold each set of targets
    lost_bundles: int  # registered, but not where the record says
    code_elsewhere: bool  # ROCm 7's kernel packs keep the code outside the library
    rocblas: rocblas.Lookup | None


def _holds_code(image: Image, bundle: offload.Bundle, entry: offload.Entry, target: TargetId) -> bool:
    """Whether an entry is what its id says. A compressed one is taken at its word, for speed."""
    machine = machine_of(target.processor)
    if bundle.envelope or machine is None or entry.size < 64:
        return entry.size >= 64
    head = image.read(bundle.start + entry.offset, 64)
    return head.startswith(MAGIC) and struct.unpack_from("<H28xB", head, 18) == (EM_AMDGPU, machine)


def _targets(image: Image, bundle: offload.Bundle) -> frozenset[TargetId]:
    pairs = ((entry, entry.target) for entry in bundle.entries)
    return frozenset(
        target for entry, target in pairs if target and _holds_code(image, bundle, entry, target)
    )


def read_library(path: Path) -> Library | str:
    """The library, or what is wrong with the file."""
    try:
        with open_image(path) as image:
            bundles, section = offload.bundles_of(image), offload.fatbin(image)
            starts = {bundle.start - section.offset + section.address for bundle in bundles if section}
            return Library(
                summary=elf.summary_of(image),
                symbols=elf.symbols_of(image),
                bundles=Counter(_targets(image, bundle) for bundle in bundles),
                lost_bundles=len(set(registered(image).values()) - starts),
                code_elsewhere=image.section(".rocm_kpack_ref") is not None,
                rocblas=rocblas.lookup_of(image),
            )
    except DamagedError as error:
        return error.detail
