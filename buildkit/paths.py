"""Where buildkit keeps what outlives one run."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_dir() -> Path:
    """Downloads, toolchain roots, build folders and the compiler cache."""
    chosen = os.environ.get("BUILDKIT_CACHE_DIR")
    return Path(chosen).expanduser().absolute() if chosen else user_cache_path("buildkit")
