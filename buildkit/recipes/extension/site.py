"""Unpacking torch and the other needed wheels, so that the build can import them."""

import posixpath
from collections.abc import Iterable
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from buildkit.bundle import wheelfile
from buildkit.engine.build import TOP, Build, dependency
from buildkit.files import fingerprint, remove_tree, write_text

SITE = f"{TOP}/site"
_STAMP = "site.stamp"
OUTPUTS = ("site/torch", _STAMP)


def unpack(path: Path, folder: Path) -> None:
    with wheelfile.open_wheel(path) as wheel:
        for member in wheel.members:
            if place := wheelfile.installed_path(member):
                file = wheel.extract(member, folder / place)
                if wheel.archive.getinfo(member).external_attr >> 16 & 0o100:
                    file.chmod(0o755)


def wheel_of(build: Build, name: str) -> Path:
    return next(build.host(f"{dependency(name)}/wheels").glob("*.whl"))


def _with_requirements(wheels: Iterable[Path], beside: Iterable[Path]) -> list[Path]:
    offered = {parse_wheel_filename(path.name)[0]: path for path in beside}
    found = list(wheels)
    for path in found:
        with wheelfile.open_wheel(path) as wheel:
            names = [canonicalize_name(Requirement(each).name) for each in wheel.requires]
        found += [offered.pop(name) for name in names if name in offered]
    return found


def fill(build: Build) -> None:
    """Each edit of the extension's source leads here, so wheels that did not change stay unpacked."""
    beside = build.host(f"{dependency('torch')}/beside").glob("*.whl")
    wheels = _with_requirements((wheel_of(build, name) for name in build.spec.all_needs), beside)
    state = fingerprint([(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in wheels])
    site, stamp = build.host(SITE), build.folder / _STAMP
    if (site / "torch").is_dir() and stamp.is_file() and stamp.read_text() == state:
        return
    stamp.unlink(missing_ok=True)
    remove_tree(site)
    for path in wheels:
        unpack(path, site)
    write_text(stamp, state)


def library_folders(build: Build) -> list[str]:
    """Where MAGMA is. A torch built in this run has not yet been given a run path that leads there."""
    if "magma" not in build.spec.all_needs:
        return []
    with wheelfile.open_wheel(wheel_of(build, "magma")) as wheel:
        places = filter(None, (wheelfile.installed_path(name) for name in wheel.members if ".so" in name))
        return sorted({f"{SITE}/{posixpath.dirname(place)}" for place in places})
