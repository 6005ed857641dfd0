"""What the rest of buildkit needs to know about a toolchain, managed or not."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from buildkit.engine.sandbox import Sandbox

if TYPE_CHECKING:
    from buildkit.bundle.runtime.source import LibrarySource
    from buildkit.engine.spec import Spec
    from buildkit.toolchains.managed import Root

Progress = Callable[[float], None]  # told the finished share, from 0 to 1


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
    python: str = "/usr/bin/python3"  # runs the job wrapper, and builds wheels that serve every Python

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

    def check(self, specs: "Iterable[Spec]") -> None:
        """Raise HostError, with the install command, if it lacks what these builds need. It is quick."""

    def fetch(self, progress: Progress = ...) -> object:
        """Download all that `ensure` needs, so that it then works offline. Nothing is unpacked."""

    def ensure(self, progress: Progress = ...) -> Sysroot:
        """Make it ready."""

    def describe(self) -> dict[str, object]:
        """For the manifest. It downloads nothing."""

    def libraries(self) -> "Root | LibrarySource":
        """Where the libraries that a bundle ships come from."""

    def sandbox(self, cache: Path) -> Sandbox:
        """The way in, with the kit and the compiler cache. It must be ready."""
