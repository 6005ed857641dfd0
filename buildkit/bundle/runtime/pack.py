"""Making a runtime wheel's libraries: cut down, relinked and packed. This is the slow part."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from string import Template

from buildkit.binaries.thin import check_thinned, thin_library
from buildkit.bundle.runtime.contents import Contents
from buildkit.bundle.runtime.relink import relink
from buildkit.bundle.runtime.source import LibrarySource
from buildkit.engine.sandbox import CommandFailed, Sandbox

_TEMPLATES = Path(__file__).with_name("templates")
_BUILD = "from scikit_build_core.build import build_wheel; build_wheel('dist')"


def _build(project: Path) -> Path:
    settings = ("CMAKE_", "SKBUILD_", "DESTDIR")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(settings)}
    # The backend copies every file to a temporary folder, and /tmp is often small or in memory.
    environment["TMPDIR"] = str(project)
    argv = [sys.executable, "-c", _BUILD]
    done = subprocess.run(
        argv, cwd=project, env=environment, capture_output=True, text=True, errors="replace", check=False
    )
    if done.returncode:
        raise CommandFailed(argv, done.returncode, done.stdout + done.stderr)
    return next((project / "dist").glob("*.whl"))


def pack(
    contents: Contents, source: LibrarySource, cut_to: Sequence[str], work: Path, sandbox: Sandbox | None
) -> Path:
    """A wheel with only the files, under `work`. With `cut_to` empty, all GPU code is kept."""
    for file in contents.files:
        original, copy = source.on_host(file.inside), work / "files" / file.member
        copy.parent.mkdir(parents=True, exist_ok=True)
        if file.links and cut_to:
            dropped = thin_library(original, copy, cut_to).dropped
        else:
            dropped = 0
            shutil.copyfile(original, copy)
        copy.chmod(0o755 if file.links else 0o644)
        if file.links and relink(copy, file.links, sandbox) and dropped:
            check_thinned(original, copy, cut_to)  # again, since patchelf moves sections
    shutil.copyfile(_TEMPLATES / "CMakeLists.txt", work / "CMakeLists.txt")
    project = Template((_TEMPLATES / "project.toml").read_text("utf-8"))
    (work / "pyproject.toml").write_text(project.substitute(name=contents.name, version=contents.version))
    return _build(work)
