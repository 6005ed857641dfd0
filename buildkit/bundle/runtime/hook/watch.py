"""What must happen when torch is imported: MIOpen is switched off, and a replaced wheel is reported."""

import os
import sys

from . import switched_on

TYPE_CHECKING = False  # importing typing would slow every start of Python
if TYPE_CHECKING:
    from typing import Any

PINS = "buildkit-constraints.txt"


def replaced_wheels() -> list[str]:
    """The pins of install.sh that no longer hold. A wheel that was only uninstalled is not among them."""
    try:
        with open(os.path.join(sys.prefix, PINS), encoding="utf-8") as stream:
            pins = dict(line.strip().split("==", 1) for line in stream if "==" in line and line[0] != "#")
        folders = os.listdir(os.path.dirname(os.path.dirname(__file__)))
    except OSError:
        return []
    found = (
        each.removesuffix(".dist-info").partition("-") for each in folders if each.endswith(".dist-info")
    )
    versions = {name.lower().replace("_", "-"): version for name, _, version in found}
    return [
        f"{name} {pinned} was replaced by {versions[name]}"
        for name, pinned in pins.items()
        if versions.get(name, pinned) != pinned
    ]


def _after_import(torch: "Any") -> None:
    # MIOpen compiles its kernels on first use, with a compiler or C++ headers that this machine may lack.
    # Without it, convolutions run on PyTorch's own kernels and rocBLAS.
    if getattr(getattr(torch, "version", None), "hip", None) and not switched_on("BUILDKIT_MIOPEN"):
        torch._C._set_cudnn_enabled(False)


class _Loader:
    """Stands in for torch's loader until it is used."""

    def __init__(self, loader: "Any") -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def exec_module(self, module: "Any") -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        for change in replaced_wheels():
            sys.stderr.write(f"buildkit: {change}, which may not work on this GPU. Run install.sh again.\n")
        self._loader.exec_module(module)
        _after_import(module)


class TorchWatcher:
    """Finds nothing itself. It is never removed, as libraries look torch up before importing it."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name != "torch":
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)):
                if spec.loader is not None:
                    spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
                return spec
        return None
