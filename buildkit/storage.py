"""What the cache folder holds, and removing parts of it."""

import fcntl
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from buildkit.errors import HostError
from buildkit.files import remove_tree

# Each kind's folders, and what it costs to have it back.
KINDS: dict[str, tuple[tuple[str, ...], str]] = {
    "downloads": (("downloads", "git", "folders"), "downloaded again"),
    "toolchains": (("roots", "pythons", "kits", "cluster"), "assembled again from the downloads, in minutes"),
    "builds": (("work", "staging"), "made again from the compiler cache, in minutes"),
    "objects": (("ccache",), "the compiler cache; compiled again, in hours"),
    "wheels": (("runtime",), "finished wheels; packed again, in minutes"),
    "set-aside": (("set-aside",), "wheels that failed `verify` or left a bundle; gone for good"),
}
# --cache-dir may be a folder in which the user has a `work` or `git` of their own, so ours go by their names.
_OURS = {"ccache": r"[0-9a-f]|tmp|lock", "runtime": r"results|verified|work|hashes\.json"}
_HASHED = r"(.*[-.])?([0-9a-f]{8}|[0-9a-f]{16})(\.(lock|part|git|json))*|\.?[0-9a-f]{64}[-.].*"
_LOCK = ".in-use"


@dataclass(frozen=True)
class Entry:
    kind: str
    path: Path
    size: int
    changed: float  # when its newest file was written


def _measure(kind: str, path: Path) -> Entry:
    size, changed, seen = 0, 0.0, set()
    below = () if path.is_symlink() else os.walk(path)
    for name in (path, *(Path(folder, each) for folder, inner, files in below for each in (*inner, *files))):
        with suppress(FileNotFoundError):  # a build may be running
            status = name.lstat()
            size += 0 if status.st_ino in seen else status.st_blocks * 512
            seen.add(status.st_ino)
            changed = max(changed, status.st_mtime)
    return Entry(kind, path, size, changed)


def entries(cache: Path, kinds: Iterable[str] = KINDS) -> list[Entry]:
    return [
        _measure(kind, path)
        for kind in kinds
        for folder in KINDS[kind][0]
        for path in sorted((cache / folder).glob("*"))
        if re.fullmatch(_OURS.get(folder, _HASHED), path.name)
    ]


@contextmanager
def in_use(cache: Path) -> Iterator[None]:
    """Keep `prune` away. Any number of runs may hold this together."""
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / _LOCK).open("a") as stream:
        fcntl.flock(stream, fcntl.LOCK_SH)
        yield


def prune(cache: Path, kinds: Iterable[str], days: int = 0) -> list[Entry]:
    """Remove the entries of these kinds in which nothing was written for `days`, and return them."""
    if not cache.is_dir():
        return []
    with (cache / _LOCK).open("a") as stream:
        try:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise HostError(f"Another buildkit is using {cache}.", "Prune when it has ended.") from error
        old = [
            each for each in entries(cache, kinds) if not days or each.changed < time.time() - days * 86400
        ]
        for entry in old:
            # Renamed first, so that a removal cut short never leaves a part of a toolchain under its name.
            doomed = entry.path.with_name(f"removing-{'0' * 8}.part")
            if entry.path != doomed:
                remove_tree(doomed)
                with suppress(FileNotFoundError):
                    entry.path.rename(doomed)
            remove_tree(doomed)
    return old
