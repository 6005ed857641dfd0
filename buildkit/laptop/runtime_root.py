"""The runtime root: a small Debian 13 with its own Python, for systems too old to load the wheels."""

import tarfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from buildkit.files import replacing
from buildkit.sources.debian import Archive
from buildkit.text import load_yaml
from buildkit.toolchains.lock import load_lock
from buildkit.toolchains.managed import ManagedToolchain


def runtime_toolchain(cache: Path, archive: Archive) -> ManagedToolchain:
    """The managed toolchain cut down to the runtime root's packages, so with the same pins and downloads."""
    wanted: Any = load_yaml(Path(__file__).with_name("runtime-root.yaml"))
    lock = load_lock()
    packages = tuple(package for package in lock.packages if package.name in wanted["packages"])
    links = {name: lock.links[name] for name in wanted["links"]}
    return ManagedToolchain(cache, archive, lock=replace(lock, packages=packages, links=links))


def _ownerless(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def save_root(root: Path, file: Path) -> None:
    """Write the archive that `install.sh --root-file` takes. It is compressed unless it ends in `.tar`."""
    with replacing(file) as scratch:
        plain = file.suffix == ".tar"
        with (
            tarfile.open(scratch, "w") if plain else tarfile.open(scratch, "w:gz", compresslevel=6) as archive
        ):
            archive.add(root, ".", filter=_ownerless)
