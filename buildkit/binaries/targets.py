"""GPU target ids, and the rule by which HIP matches a code object to a device."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from buildkit.binaries.tables import table
from buildkit.errors import InputError
from buildkit.gpus import GENERIC_ELF, profile

SPIRV = "amdgcnspirv"


@dataclass(frozen=True)
class TargetId:
    """A processor with the modes that it is tied to, as in `gfx906:sramecc+:xnack-`."""

    processor: str
    modes: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, text: str) -> "TargetId":
        processor, *modes = text.split(":")
        return cls(processor, frozenset(modes))

    def __str__(self) -> str:
        return ":".join([self.processor, *sorted(self.modes)])

    def runs_on(self, device: "TargetId") -> bool:
        """Whether HIP would load code with this id. A mode that `device` leaves out is taken to suit."""
        if self.processor not in (device.processor, generic_of(device.processor)):
            return False
        opposite = {mode[:-1] + ("-" if mode.endswith("+") else "+") for mode in self.modes}
        return not opposite & device.modes


@cache
def generic_of(processor: str) -> str | None:
    known = profile(processor)
    return known.generic if known and processor not in table("processors")["no_generic"] else None


@cache
def machine_of(processor: str) -> int | None:
    """The low byte of `e_flags` in code for this processor."""
    known = profile(processor)
    return known.elf if known else GENERIC_ELF.get(processor)


def target_of_entry(entry_id: str) -> TargetId | None:
    """The target in a bundle entry's id, or None for the host's entry and for other vendors' code."""
    match = re.fullmatch(rf"(?!host-).*?-amdhsa-.*?(gfx[0-9].*|{SPIRV})", entry_id)
    return TargetId.parse(match[1]) if match else None


def best_match(codes: Iterable[TargetId], device: TargetId) -> TargetId | None:
    """The code that HIP picks: the processor's own before a generic one."""
    matches = [code for code in codes if code.runs_on(device)]
    return min(matches, key=lambda code: (code.processor != device.processor, len(code.modes)), default=None)


def devices_for(targets: Iterable[str]) -> list[TargetId]:
    """Parse the targets to keep code for. A slip here would silently drop all code, so it is refused."""
    names = list(targets)
    if not names or not all(re.fullmatch(r"gfx[0-9a-f]{3,4}(:(xnack|sramecc)[+-])*", name) for name in names):
        raise InputError(f"{names} is not a list of GPU targets.", "Name each processor, as in gfx900.")
    return [TargetId.parse(name) for name in names]
