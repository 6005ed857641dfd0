"""What a GPU really is, when its sources disagree."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from buildkit.gpus.machine import UNKNOWN, Gpu
from buildkit.gpus.products import by_product
from buildkit.gpus.profiles import Profiles, arch_of_chip


def with_profile(gpu: Gpu, profiles: Profiles) -> Gpu:
    """Only a recent rocminfo marks an APU as one."""
    return replace(gpu, apu=gpu.apu or (gpu.arch in profiles and profiles[gpu.arch].apu))


def identify(gpu: Gpu, profiles: Profiles) -> Gpu:
    """The chip id outranks the product's name, which outranks the gfx name: an override changes only that."""
    arch = arch_of_chip(gpu.chip_id, profiles)
    if arch is None and gpu.name and (gpu.arch in profiles or gpu.arch == UNKNOWN):
        meanings = by_product(gpu.name, profiles)
        arch = meanings.pop() if len(meanings) == 1 else None
    if arch and arch != gpu.arch:
        gpu = replace(gpu, arch=arch, printed_arch=None if gpu.arch == UNKNOWN else gpu.arch)
    return with_profile(gpu, profiles)


def misnamed(gpus: Iterable[Gpu]) -> list[str]:
    """A note for each GPU whose printed name was wrong."""
    return [
        f"The report says {gpu.printed_arch}, but "
        + (f"chip id 0x{gpu.chip_id:04x}" if gpu.chip_id else f"the {gpu.name}")
        + f" is a {gpu.arch}. An override or an old ROCm does that."
        for gpu in gpus
        if gpu.printed_arch
    ]


def not_among(listed: Sequence[Gpu], others: Iterable[Gpu]) -> list[Gpu]:
    """Those of `others` that are left when each GPU of `listed` has claimed its own."""
    left = list(others)
    for gpu in listed:
        same_chip = (other for other in left if other.chip_id and other.chip_id == gpu.chip_id)
        same_arch = (other for other in left if other.arch == gpu.arch)
        nameless = (other for other in left if other.arch == UNKNOWN and not (other.chip_id and gpu.chip_id))
        if twin := next(same_chip, None) or next(same_arch, None) or next(nameless, None):
            left.remove(twin)
    return left
