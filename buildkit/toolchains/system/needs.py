"""What an installed ROCm lacks for a build, as one command that installs all of it."""

import glob
import re
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

import yaml

from buildkit import hosttools
from buildkit.engine.spec import Spec
from buildkit.errors import HostError
from buildkit.sources.debian_source import DebianSource
from buildkit.toolchains.system.layout import COMPLETE_SDK, USE_MANAGED, Layout

Need = dict[str, Any]
_UPSTREAM = "Upstream's source of PyTorch brings its own copies: --torch v{version}"


@cache
def table() -> Any:
    return yaml.safe_load(Path(__file__).with_name("needs.yaml").read_text())


def program(name: str, sysroot: Path) -> Path | None:
    if sysroot == Path("/"):
        return Path(found) if (found := hosttools.find(name)) else None
    return path if (path := sysroot / "usr/bin" / name).exists() else None


def _numbers(layout: Layout) -> dict[str, str]:
    """Clang takes the C++ library of the newest GCC, whether or not that one's headers are installed."""
    found = layout.sysroot.glob("usr/lib*/gcc/x86_64*/[0-9]*/crtbegin.o")
    gcc = max((int(re.findall(r"\d+", path.parent.name)[0]) for path in found), default="")
    return {"gcc": str(gcc), "clang": re.sub(r"\D", "", layout.llvm.name)}


def _present(need: Need, layout: Layout) -> bool:
    if "program" in need:
        return program(need["program"], layout.sysroot) is not None
    if name := need.get("cmake"):
        folders = (layout.libraries, layout.prefix / "lib", layout.prefix / "share")
        return any(any(folder.glob(f"cmake/{name}/*onfig.cmake")) for folder in folders)
    places = {
        "prefix": layout.prefix,
        "libraries": layout.libraries,
        "llvm": layout.llvm,
        "bitcode": layout.device_libraries or layout.prefix,
    }
    values = {key: glob.escape(str(path)) for key, path in places.items()} | _numbers(layout)
    top = glob.escape(str(layout.sysroot)).rstrip("/")
    patterns = (top + each if each.startswith("/") else each for each in need["any"])
    return any(glob.glob(Template(pattern).safe_substitute(values)) for pattern in patterns)


def _package(need: Need, layout: Layout, manager: str | None) -> str:
    if "amd" in need and layout.flavour == "amd" and manager != "pacman":
        return str(need["amd"] if manager == "apt" else re.sub("-dev$", "-devel", need["amd"]))
    name = Template(need[manager if manager in need else "dnf"]).substitute(_numbers(layout))
    return name.replace("libstdc++--dev", "g++").replace("--", "-").rstrip("-")


def _name(need: Need) -> str:
    return str(need.get("name") or need.get("cmake") or need["program"])


def _lacking(layout: Layout, packages: Collection[str]) -> list[Need]:
    return [
        need
        for need in table()["needs"]
        if ("for" not in need or any(name in packages for name in need["for"])) and not _present(need, layout)
    ]


def check(layout: Layout, specs: Iterable[Spec]) -> None:
    specs = list(specs)
    manager = hosttools.package_manager(layout.sysroot)
    lacking = _lacking(layout, {name for spec in specs for name in (spec.name, *spec.needs)})
    from_sdk = [need for need in lacking if "amd" in need and layout.flavour == "pip"]
    packages = [_package(need, layout, manager) for need in lacking if need not in from_sdk]
    causes = [
        f"The ROCm in {layout.prefix} cannot build this yet. Missing: {', '.join(map(_name, lacking))}."
    ]
    causes, advice = causes if lacking else [], []
    if from_sdk:
        advice.append(COMPLETE_SDK)
    for spec in specs:
        if spec.name == "torch" and isinstance(spec.sources.get(""), DebianSource):
            files = table()["debian_torch"].items()
            if absent := [name for name, file in files if not (layout.sysroot / file[1:]).exists()]:
                causes.append(
                    "Debian's source of PyTorch needs Debian's libraries in place of its submodules."
                )
                packages += absent if manager == "apt" else []
                advice.append(_UPSTREAM.format(version=spec.version))
    if packages:
        advice.insert(0, hosttools.install_advice(list(dict.fromkeys(packages)), manager))
    if causes:
        raise HostError("\n".join(causes), "\n".join([*advice, USE_MANAGED]))
