"""How a GPU would present itself to HIP under the override that buildkit sets for it."""

from collections.abc import Collection, Mapping

from buildkit.binaries.library import Library
from buildkit.binaries.tables import table
from buildkit.binaries.targets import TargetId, best_match
from buildkit.binaries.verdict import Device
from buildkit.gpus import Gpu, Profiles, choose_target
from buildkit.gpus.targets import force_target


def common_targets(libraries: Collection[Library]) -> set[str]:
    """The processors that some library names and every bundle serves."""
    bundles = {codes for library in libraries for codes in library.bundles}
    named = {code.processor for codes in bundles for code in codes}
    return {name for name in named if all(best_match(codes, TargetId(name)) for codes in bundles)}


def device_for(gpu: Gpu, available: Collection[str], chosen: Mapping[str, str], profiles: Profiles) -> Device:
    """`chosen` holds the targets that a bundle's manifest records, by GPU."""
    choices = (
        *([force_target(gpu.arch, chosen[gpu.arch], profiles)] if gpu.arch in chosen else []),
        choose_target(gpu.arch, available, profiles),
        choose_target(gpu.arch, None, profiles),
    )
    target, override = next(
        ((each.target, each.override) for each in choices if each.target), (gpu.arch, None)
    )
    known, xnack = profiles.get(gpu.arch), gpu.xnack
    if known:
        asked = {**known.environment, **(known.override_environment if override else {})}.get("HSA_XNACK")
        if asked is not None:
            xnack = asked == "1"
        elif xnack is None and "xnack" in known.modes:
            xnack = gpu.arch in table("processors")["xnack_on"]
    modes = {"sramecc": gpu.sramecc, "xnack": xnack}
    return Device(
        gpu.arch, target, override, tuple(k + "-+"[on] for k, on in modes.items() if on is not None)
    )
