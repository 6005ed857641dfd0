"""`--python`"""

from collections.abc import Callable
from dataclasses import dataclass

from buildkit.engine.spec import Python
from buildkit.errors import UnsupportedError
from buildkit.gpus import Machine
from buildkit.sources.base import Fetcher
from buildkit.toolchains import managed
from buildkit.toolchains.base import Progress, Toolchain


@dataclass(frozen=True)
class PythonChoice:
    python: Python
    why: str

    def download_bytes(self) -> int:
        return 0

    def fetch(self, progress: Progress = lambda _: None) -> None:
        """Download all that `ensure` needs."""

    def ensure(self, progress: Progress = lambda _: None) -> None:
        """Call it after the toolchain's."""


def choose_python(
    wanted: str | None,
    machine: Machine,
    toolchain: Toolchain,
    fetcher: Fetcher,
    supported: Callable[[str], bool] = lambda _: True,
) -> PythonChoice:
    if wanted not in (None, managed.PYTHON):
        raise UnsupportedError(f"Only Python {managed.PYTHON} is available.", "Leave out --python.")
    return PythonChoice(Python(managed.PYTHON), f"Python {managed.PYTHON} is the toolchain's own.")
