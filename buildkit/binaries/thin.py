"""Cut a HIP library down to the code that serves some targets."""

import hashlib
import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from buildkit.binaries import compressed, offload, shrink
from buildkit.binaries.image import Image, Section, open_image
from buildkit.binaries.offload import Bundle, Entry
from buildkit.binaries.registry import registered
from buildkit.binaries.targets import SPIRV, TargetId, devices_for
from buildkit.files import replacing


@dataclass(frozen=True)
class Thinned:
    size_before: int
    size_after: int
    bundles: int
    kept: int  # code objects, each compared by hash with the original
    dropped: int


def _kept(bundle: Bundle, devices: list[TargetId]) -> list[Entry]:
    def serves(target: TargetId | None) -> bool:
        return target is None or target.processor == SPIRV or any(map(target.runs_on, devices))

    return [entry for entry in bundle.entries if serves(entry.target)]


def _repacked(image: Image, bundle: Bundle, entries: list[Entry]) -> bytes:
    if len(entries) < len(bundle.entries):
        read = offload.code_reader(image, bundle)
        data = offload.pack([(entry.id, read(entry)) for entry in entries])
        if bundle.envelope:
            data = compressed.compress(data, bundle.envelope.version, bundle.envelope.method)
        if len(data) <= bundle.end - bundle.start:
            return data
    return image.read(bundle.start, bundle.end - bundle.start)


def _write(image: Image, section: Section, plan: dict[Bundle, list[Entry]], out: BinaryIO) -> None:
    out.writelines(image.blocks(0, section.offset))
    moves, used = {}, 0
    for bundle, entries in plan.items():
        data = _repacked(image, bundle, entries)
        # A bundle never moves up, so the new ones fit even where the old ones were packed tightly.
        start = min(offload.aligned(used), bundle.start - section.offset)
        out.seek(section.offset + start)
        out.write(data)
        moves[section.address + bundle.start - section.offset] = (section.address + start, len(data))
        used = start + len(data)
    cut = shrink.removable(image, section, used)
    end = section.offset + section.size
    out.seek(end - cut)
    out.writelines(image.blocks(end, image.size - end))
    edits = shrink.layout_edits(image, section, used, cut) | shrink.pointer_edits(image, section, moves)
    for offset, data in edits.items():
        out.seek(offset - cut if offset >= end else offset)
        out.write(data)


def _hashes(image: Image, bundle: Bundle, devices: list[TargetId]) -> list[tuple[str, bytes]]:
    read = offload.code_reader(image, bundle)
    return [(entry.id, hashlib.sha256(read(entry)).digest()) for entry in _kept(bundle, devices)]


def _contents(image: Image, devices: list[TargetId]) -> tuple[object, ...]:
    """The hashes of the code that serves `devices`, and which bundle each registration leads to."""
    bundles = offload.bundles_of(image)
    numbers = {bundle.start: number for number, bundle in enumerate(bundles)}
    found = {pointer: numbers.get(image.offset_of(address)) for pointer, address in registered(image).items()}
    return found, [_hashes(image, bundle, devices) for bundle in bundles]


def check_thinned(source: Path, thinned: Path, targets: Iterable[str]) -> None:
    """Raise BuildError unless both files register the same bundles, with the same code for `targets`."""
    devices = devices_for(targets)
    with open_image(source) as before, open_image(thinned) as after:
        if _contents(before, devices) != _contents(after, devices):
            raise shrink.cannot_thin(before, "the cut copy does not hold the same code as the original")


def _device_entries(entries: Iterable[Entry]) -> int:
    return sum(entry.target is not None for entry in entries)


def thin_library(source: Path, destination: Path, targets: Iterable[str]) -> Thinned:
    """Write a copy of `source` with only the GPU code that serves `targets`, and check it.

    A library with nothing to drop is copied as it is. Thin first and run patchelf afterwards: both orders
    work, but patchelf holds the whole file in memory.
    """
    targets = list(targets)
    devices = devices_for(targets)
    with open_image(source) as image, replacing(destination) as scratch:
        section, bundles = offload.fatbin(image), offload.bundles_of(image)
        plan = {bundle: _kept(bundle, devices) for bundle in bundles}
        kept = sum(map(_device_entries, plan.values()))
        dropped = sum(_device_entries(bundle.entries) for bundle in bundles) - kept
        if section is None or not dropped:
            shutil.copyfile(source, scratch)
        else:
            if not registered(image):
                raise shrink.cannot_thin(image, "it has no record of where its bundles are")
            with scratch.open("wb") as out:
                _write(image, section, plan, out)
            check_thinned(source, scratch, targets)
        scratch.chmod(os.fstat(image.descriptor).st_mode & 0o777 | 0o200)
        return Thinned(image.size, scratch.stat().st_size, len(bundles), kept, dropped)
