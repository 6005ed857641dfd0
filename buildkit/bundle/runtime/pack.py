"""Making a runtime wheel's libraries: cut down, relinked and packed. This is the slow part."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from buildkit.binaries.thin import check_thinned, thin_library
from buildkit.bundle.runtime.contents import Contents
from buildkit.bundle.runtime.relink import relink
from buildkit.bundle.runtime.source import LibrarySource
from buildkit.bundle.wheelfile import PLAIN_WHEEL, Content, write_wheel
from buildkit.engine.sandbox import Sandbox

_SUMMARY = "Libraries for wheels built by buildkit. libraries.json gives the source and licence of each."


def pack(
    contents: Contents, source: LibrarySource, cut_to: Sequence[str], work: Path, sandbox: Sandbox | None
) -> Path:
    """A wheel with only the files, under `work`. With `cut_to` empty, all GPU code is kept."""
    files: dict[str, Content] = {}
    for file in contents.files:
        original, copy = source.on_host(file.inside), work / "files" / file.member
        files[file.member] = copy
        copy.parent.mkdir(parents=True, exist_ok=True)
        if file.links and cut_to:
            dropped = thin_library(original, copy, cut_to).dropped
        else:
            dropped = 0
            shutil.copyfile(original, copy)
        copy.chmod(0o755 if file.links else 0o644)
        if file.links and relink(copy, file.links, sandbox) and dropped:
            check_thinned(original, copy, cut_to)  # again, since patchelf moves sections
    stem = f"{contents.name.replace('-', '_')}-{contents.version}"
    metadata = (
        f"Metadata-Version: 2.1\nName: {contents.name}\nVersion: {contents.version}\nSummary: {_SUMMARY}\n"
    )
    files |= {f"{stem}.dist-info/METADATA": metadata.encode(), f"{stem}.dist-info/WHEEL": PLAIN_WHEEL}
    return write_wheel(work / f"{stem}-py3-none-any.whl", f"{stem}.dist-info", files)
