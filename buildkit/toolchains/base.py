"""What the rest of buildkit needs to know about a toolchain, managed or not."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True)
class Rocm:
    """Known before any download. Paths are as seen inside the sandbox."""

    kind: str
    version: str  # "6.4.3"
    targets: tuple[str, ...]  # those that its libraries hold code for
    prefix: str
    libraries: str
    clang: str  # the folder of clang and clang++
    device_libraries: str
    identity: str  # changes with anything in the toolchain
    compiler_identity: str  # changes only with the compiler, so that other changes keep the compiler cache

    @property
    def series(self) -> str:
        return ".".join(self.version.split(".")[:2])


class Sysroot(Protocol):
    @property
    def path(self) -> Path: ...


class Toolchain(Protocol):
    @property
    def rocm(self) -> Rocm: ...

    @property
    def root(self) -> Sysroot: ...

    @property
    def ready(self) -> bool: ...

    def download_bytes(self) -> int: ...

    def disk_bytes(self) -> int:
        """The room that `ensure` still needs."""

    def ensure(self, progress: Callable[[float], None] = ...) -> Sysroot:
        """Make it ready. `progress` is told the finished share, from 0 to 1."""
