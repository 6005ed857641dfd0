"""Making a wheel say what it is: built for these targets, against exactly these wheels."""

import re
import tempfile
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from buildkit.bundle import wheelfile
from buildkit.errors import BuildError


def _check_pins(wheel: wheelfile.Wheel, pins: Mapping[str, str]) -> None:
    for text in wheel.requires:
        try:
            requirement = Requirement(text)
        except InvalidRequirement as error:
            raise BuildError(f"{wheel.name} has a malformed requirement, {text!r}.", "Correct it.") from error
        pinned = pins.get(canonicalize_name(requirement.name))
        if pinned and not requirement.marker and not requirement.specifier.contains(pinned, prereleases=True):
            raise BuildError(
                f"{wheel.name} requires {text}, so it could not be installed beside {pinned}.",
                f"Build a release that suits this {requirement.name}, or lift the requirement with a patch.",
            )


def _with_version(wheel: wheelfile.Wheel, version: str, folder: Path) -> Path:
    project, _, *tags = wheel.path.name.split("-")
    old, new = wheel.dist_info.removesuffix(".dist-info"), f"{project}-{version}"
    path = folder / "-".join([new, *tags])
    with zipfile.ZipFile(path, "w") as out:
        for member in wheel.members:
            content = wheel.archive.read(member)
            if member == f"{wheel.dist_info}/METADATA":
                content = re.sub(rb"(?m)^Version:.*", f"Version: {version}".encode(), content, count=1)
            info = zipfile.ZipInfo(re.sub(rf"^{re.escape(old)}(?=\.(dist-info|data)/)", new, member))
            info.external_attr = wheel.archive.getinfo(member).external_attr
            out.writestr(info, content, zipfile.ZIP_DEFLATED)
    return path


def relabel(
    path: Path, name: str, local_version: str, pins: Mapping[str, str], requires: Iterable[str], out: Path
) -> Path:
    """A copy in `out` with our local version. `pins` are the versions that it was built against, by name."""
    with wheelfile.open_wheel(path) as wheel, tempfile.TemporaryDirectory(dir=out.parent) as scratch:
        if wheel.name != name:
            raise BuildError(
                f"The recipe is named {name}, but its source builds {wheel.name}.",
                f"Write `name: {wheel.name}` in the recipe.",
            )
        _check_pins(wheel, pins)
        version = str(Version(f"{Version(wheel.version).public}+{local_version}"))
        renamed = path if version == wheel.version else _with_version(wheel, version, Path(scratch))
        with wheelfile.open_wheel(renamed) as source:
            more = [*(f"{other}=={pinned}" for other, pinned in pins.items()), *requires]
            return wheelfile.rewrite(source, out, None, more, {})
