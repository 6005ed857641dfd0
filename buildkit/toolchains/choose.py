"""`--toolchain`"""

from buildkit.errors import UnsupportedError
from buildkit.sources.base import Fetcher
from buildkit.toolchains.base import Toolchain
from buildkit.toolchains.managed import ManagedToolchain


def choose_toolchain(name: str | None, fetcher: Fetcher) -> Toolchain:
    """None or "managed", "system", or the folder of a ROCm. It downloads nothing."""
    if name in (None, "managed"):
        return ManagedToolchain(fetcher.cache, fetcher.archive, fetcher.offline)
    raise UnsupportedError("Only the managed toolchain is available.", "Leave out --toolchain.")
