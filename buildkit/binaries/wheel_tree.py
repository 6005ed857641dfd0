"""Wheels as they would lie after installation together. Nothing of this machine is consulted."""

import os
import posixpath
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from email.parser import BytesHeaderParser
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from buildkit.binaries.elf import version_key
from buildkit.binaries.image import is_host_code
from buildkit.binaries.library import Library, read_library
from buildkit.binaries.system import glibc_of_tag
from buildkit.binaries.tree import Promise, Tree
from buildkit.errors import InputError

PREFIX = "/environment"
SITE = f"{PREFIX}/lib/python3/site-packages"
_SCHEMES = {"purelib": SITE, "platlib": SITE, "scripts": f"{PREFIX}/bin", "data": PREFIX}


@dataclass(frozen=True)
class Wheel:
    path: Path
    members: dict[str, zipfile.ZipInfo]  # by installed path
    libraries: dict[str, Library | str]
    promise: Promise | None


def distribution_of(path: Path) -> str:
    try:
        return parse_wheel_filename(path.name)[0]
    except InvalidWheelFilename as error:
        raise InputError(
            f"{path} is not named as a wheel, so pip would refuse it.",
            "Give it back its name, of the form NAME-VERSION-PYTHON-ABI-PLATFORM.whl.",
        ) from error


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    # RuntimeError is what zipfile raises for encryption and for unknown compression.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
        raise InputError(f"{path} is not a whole wheel ({error}).", "Download or copy it again.") from error


def requirements_of(path: Path) -> set[str]:
    """The distributions that a wheel needs whatever extras are chosen."""
    with _opened(path) as archive:
        names = [name for name in archive.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name)]
        metadata = BytesHeaderParser().parsebytes(archive.read(names[0]) if names else b"")
    found: set[str] = set()
    for line in metadata.get_all("Requires-Dist", []):
        try:
            requirement = Requirement(str(line))
        except InvalidRequirement:
            continue
        if "extra" not in str(requirement.marker):
            found.add(canonicalize_name(requirement.name))
    return found


def _installed_path(member: str) -> str:
    scheme = re.fullmatch(r"[^/]+\.data/([^/]+)/(.*)", member)
    folder, rest = (_SCHEMES.get(scheme[1], f"{PREFIX}/include"), scheme[2]) if scheme else (SITE, member)
    return posixpath.normpath(f"{folder}/{rest}")


def _scratch_folder() -> str | None:
    """/tmp is often kept in memory, and one library can take gigabytes."""
    return "/var/tmp" if "TMPDIR" not in os.environ and os.access("/var/tmp", os.W_OK) else None


def read_wheel(path: Path) -> Wheel:
    distribution_of(path)
    platforms = {tag.platform for tag in parse_wheel_filename(path.name)[3]}
    promises = [Promise(tag, glibc) for tag in sorted(platforms) if (glibc := glibc_of_tag(tag))]
    libraries = {}
    with _opened(path) as archive:
        members = {_installed_path(info.filename): info for info in archive.infolist() if not info.is_dir()}
        for name, info in members.items():
            with archive.open(info) as member:
                if not is_host_code(start := member.read(20)):
                    continue
                with tempfile.NamedTemporaryFile(prefix="buildkit-", dir=_scratch_folder()) as scratch:
                    scratch.write(start)
                    shutil.copyfileobj(member, scratch, 1 << 20)
                    scratch.flush()
                    libraries[name] = read_library(Path(scratch.name))
    promise = min(promises, key=lambda each: version_key(each.glibc), default=None)
    return Wheel(path, members, libraries, promise)


class WheelTree(Tree):
    portable = True

    def __init__(self, wheels: Sequence[Wheel], incomplete: str = "") -> None:
        self._owners = {name: wheel for wheel in wheels for name in wheel.members}
        self.site = SITE
        self.files = sorted(self._owners)
        self.incomplete = incomplete

    def starts(self) -> list[str]:
        return [path for path in self.files if path in self._owners[path].libraries]

    def library(self, path: str) -> Library | str | None:
        return self._owners[path].libraries.get(path) if path in self._owners else None

    def names_in(self, folder: str) -> list[str]:
        inside = (path for path in self.files if path.rpartition("/")[0] == folder)
        return [posixpath.basename(path) for path in inside if self._owners[path].members[path].file_size]

    def read(self, path: str) -> bytes:
        wheel = self._owners[path]
        with _opened(wheel.path) as archive:
            return archive.read(wheel.members[path])

    def promise(self, path: str) -> Promise | None:
        return self._owners[path].promise
