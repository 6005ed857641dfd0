"""Every setting, once as an option and once as a field."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from buildkit.settings.values import (
    Placed,
    as_count,
    as_joined,
    as_name_or_path,
    as_names,
    as_names_or_recipes,
    as_path,
    as_paths,
    as_report,
    as_size,
    as_sources,
    as_switch,
    as_text,
    as_url,
)

PREFIX = "BUILDKIT_"


@dataclass(frozen=True)
class Option:
    key: str
    read: Callable[[object, str, Path], Any]
    metavar: str | None  # None for a switch
    help: str
    repeats: bool = False
    attribute: str = ""  # of Settings, where the key is a word of Python's

    @property
    def name(self) -> str:
        return self.attribute or self.key

    @property
    def variable(self) -> str:
        return PREFIX + self.key.upper()

    def from_variable(self, text: str) -> object:
        """Several paths are separated as in PATH, and several sources by line."""
        separator = os.pathsep if self.read is as_paths else "\n" if self.read is as_sources else None
        return [part for part in text.split(separator) if part] if separator else text


_VERSION = "a release, or a git ref"
OPTIONS = (
    Option("arch", as_joined, "GPU", "auto (the default), gfx902, 'RX 580', or a list with commas", True),
    Option(
        "from", as_report, "FILE", "another machine's `detect --json`, rocminfo or lspci", False, "report"
    ),
    Option("target", as_text, "TARGET", "compile for this target, whatever would be chosen"),
    Option("out", as_path, "DIR", "the bundle's folder (default: ./bundle)"),
    Option("only", as_names, "NAMES", "build these packages in place of the default set", True),
    Option("skip", as_names, "NAMES", "leave these packages out", True),
    Option("with", as_names_or_recipes, "NAMES", "build these packages or recipe files too", True, "extras"),
    Option("recipe", as_paths, "FILE", "build this recipe against the bundle in --out", True),
    Option("source", as_sources, "NAME=SOURCE", "take a package from a folder, archive or git URL", True),
    Option(
        "patches", as_paths, "DIR", "also apply DIR/PACKAGE/*.patch and DIR/PACKAGE/VERSION/*.patch", True
    ),
    Option("profiles", as_paths, "DIR", "a folder of your own GPU profiles", True),
    Option("toolchain", as_name_or_path, "WHICH", "managed (the default), system, or the path of a ROCm"),
    Option("python", as_name_or_path, "WHICH", "a version such as 3.11, or an interpreter's path"),
    Option("torch", as_text, "VERSION", _VERSION),
    Option("magma", as_text, "VERSION", _VERSION),
    Option("bitsandbytes", as_text, "VERSION", _VERSION),
    Option("jobs", as_count, "N", "at most this many compilers at once (default: from cores and memory)"),
    Option("cpus", as_count, "N", "size the build for this many cores"),
    Option("memory", as_size, "SIZE", "size the build for this much memory, as in 16G"),
    Option("mirror", as_url, "URL", "the Debian mirror (default: this host's)"),
    Option("offline", as_switch, None, "use only what `buildkit fetch` has stored"),
    Option("thin", as_switch, None, "cut ROCm's libraries down to the bundle's targets (the default)"),
    Option("cluster", as_text, "ADDRESS", "compile on this Ray cluster; `local` starts one"),
    Option("cache", as_text, "URL", "share compiled objects through ccache's remote storage"),
    Option("cache_dir", as_path, "DIR", "where toolchains, downloads and build folders are kept"),
)


@dataclass(frozen=True)
class Settings:
    arch: str | None = None
    report: Path | None = None
    target: str | None = None
    out: Path = Path("bundle")
    only: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    extras: tuple[str | Path, ...] = ()
    recipe: tuple[Path, ...] = ()
    source: dict[str, Placed] = field(default_factory=dict)
    patches: tuple[Path, ...] = ()
    profiles: tuple[Path, ...] = ()
    toolchain: str | None = None
    python: str | None = None
    torch: str | None = None
    magma: str | None = None
    bitsandbytes: str | None = None
    jobs: int | None = None
    cpus: int | None = None
    memory: int | None = None
    mirror: str | None = None
    offline: bool = False
    thin: bool = True
    cluster: str | None = None
    cache: str | None = None
    cache_dir: Path | None = None

    @property
    def versions(self) -> dict[str, str | None]:
        return {"torch": self.torch, "magma": self.magma, "bitsandbytes": self.bitsandbytes}
