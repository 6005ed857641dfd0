"""The lock: every Debian file that the managed toolchain and its sources are made from."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from buildkit.sources.debian import PoolFile

FORMAT = 1
PATH = Path(__file__).with_name("lock.json")


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    source: str
    suite: str
    installed_size: int
    file: PoolFile


@dataclass(frozen=True)
class Lock:
    rocm: str
    targets: tuple[str, ...]
    overlay_suite: str
    packages: tuple[Package, ...]  # in the order of unpacking
    sources: dict[str, tuple[PoolFile, ...]]
    links: dict[str, str]

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Lock":
        def file(row: dict[str, Any]) -> PoolFile:
            return PoolFile(row["path"], row["sha256"], row["size"], data["snapshots"][row["suite"]])

        return cls(
            data["rocm"],
            tuple(data["targets"]),
            data["overlay_suite"],
            tuple(
                Package(row["name"], row["version"], row["source"], row["suite"], row["installed"], file(row))
                for row in data["packages"]
            ),
            {name: tuple(map(file, rows)) for name, rows in data["sources"].items()},
            data["links"],
        )

    def package(self, name: str) -> Package:
        return next(package for package in self.packages if package.name == name)


@cache
def load_lock(path: Path = PATH) -> Lock:
    return Lock.from_json(json.loads(path.read_text()))
