"""The start-up hook's files, with all that it needs to know about the bundle's targets."""

import pprint
from collections.abc import Sequence
from pathlib import Path

from buildkit.bundle.runtime.catalogue import PACKAGE
from buildkit.bundle.wheelfile import Wheel
from buildkit.gpus import Selection, choose_target, kfd, load_profiles, override
from buildkit.gpus.selection import NO_HIPBLASLT

FORMAT = 1
_HOOK = Path(__file__).with_name("hook")


def settings(targets: Sequence[str], selection: Selection | None = None) -> dict[str, object]:
    """Every GPU that the targets serve, not only the one that was asked for: bundles get passed on."""
    profiles = selection.profiles if selection else load_profiles()
    names = [target.partition(":")[0] for target in targets]
    choices = [
        *(choose_target(arch, names, profiles) for arch in profiles),
        *(selection.choices if selection else ()),
    ]
    gpus: dict[str, tuple[str | None, dict[str, str]]] = {name: (None, {}) for name in names}
    for choice in choices:
        known = profiles.get(choice.arch)
        if known and choice.target in names:
            variables = {**known.environment, **(known.override_environment if choice.override else {})}
            gpus[choice.arch] = (choice.override, variables)
    hipblaslt = all(name in profiles and profiles[name].hipblaslt for name in names)
    return {
        "format": FORMAT,
        "targets": names,
        "gpus": gpus,
        "chips": {
            chip: known.reported_as or arch for arch, known in profiles.items() for chip in known.pci_ids
        },
        "variables": {} if hipblaslt else NO_HIPBLASLT,
    }


def calling_hook(wheel: Wheel) -> dict[str, bytes]:
    """The changed files, if this is torch, that make it call the hook."""
    member = "torch/__init__.py"
    if wheel.name != "torch" or member not in wheel.members:
        return {}
    return {
        member: wheel.archive.read(member) + (_HOOK.with_name("templates") / "torch-ending.txt").read_bytes()
    }


def hook_files(targets: Sequence[str], selection: Selection | None = None) -> dict[str, bytes]:
    modules = [*_HOOK.glob("*.py"), Path(kfd.__file__), Path(override.__file__)]
    return {
        **{f"{PACKAGE}/{path.name}": path.read_bytes() for path in modules},
        # As Python, because importing json would double the hook's time.
        f"{PACKAGE}/settings.py": f"SETTINGS = {pprint.pformat(settings(targets, selection))}\n".encode(),
        f"{PACKAGE}.pth": (_HOOK / "start.pth").read_bytes(),
    }
