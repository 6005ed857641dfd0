"""What differs between the versions of a package: its `versions.yaml`, and the choices made from it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from buildkit.errors import InputError
from buildkit.sources.base import Source
from buildkit.sources.git import GitSource
from buildkit.sources.typed import check_ref

ASSUMED = ".dev0"  # ends a version that is a guess until the source has been fetched
_NUMBER = re.compile(r"\d{1,4}(\.\d{1,4}){0,3}((a|b|rc)\d{1,4})?", re.ASCII)
_MEANT_AS_NUMBER = re.compile(r"|latest|\d{1,6}|v?\d+\.\d+|[=<>~]*\d*\.[\w.+*]*")
_NAMED = re.compile(
    r"(?:^v?|^release/|[-_]v?)(\d{1,2}\.\d{1,2}(?:\.\d{1,2})?)(?:-(rc\d+))?(?![\d.]*\d)", re.ASCII
)


def within(version: str, specifier: str) -> bool:
    """A pre-release counts as its release, because a branch calls itself 2.8.0a0 up to the tag."""
    return Version(version).base_version in SpecifierSet(specifier)


def series(version: str) -> str:
    return f"{Version(version).major}.{Version(version).minor}"


@dataclass(frozen=True)
class Releases:
    name: str
    repository: str
    tag: str
    default: str
    assume: str
    commits: Mapping[str, str | None]  # None: the tag is trusted, and its commit is kept from the first fetch
    stated_in: Mapping[str, str]
    by_version: list[dict[str, Any]] = field(default_factory=list)
    pairings: list[dict[str, str]] = field(default_factory=list)
    built: list[dict[str, str]] = field(default_factory=list)

    @classmethod
    def load(cls, folder: Path) -> "Releases":
        return cls(**yaml.safe_load((folder / "versions.yaml").read_text()))

    @property
    def listed(self) -> list[str]:
        return sorted(self.commits, key=Version)

    def facts(self, version: str) -> dict[str, Any]:
        """Those of every entry whose `when` holds. A later one outranks an earlier, and flags add up."""
        found: dict[str, Any] = {"flags": {}}
        for entry in self.by_version:
            if within(version, entry["when"]):
                found |= {**entry, "flags": {**found["flags"], **entry.get("flags", {})}}
        found.pop("when", None)
        return found

    def upstream(self, version: str) -> GitSource:
        return GitSource(
            self.repository, self.tag.format(version.replace("rc", "-rc")), self.commits.get(version)
        )

    def stated(self, read: Callable[[str], str | None]) -> str | None:
        """The version that a source tree gives itself."""
        found = re.search(self.stated_in["pattern"], read(self.stated_in["file"]) or "")
        try:
            return Version(".".join(found.groups())).public if found else None
        except InvalidVersion:
            return None

    def _release(self, text: str) -> str:
        if text == "latest":
            return self.listed[-1]
        if not _NUMBER.fullmatch(text := text.removeprefix("v")) or "." not in text:
            raise InputError(
                f"--{self.name}: {text[:60]!r} is not a version.",
                f"Write one such as {self.default}, a git ref, or VERSION@REF.",
            )
        if len(Version(text).release) == 2 and not Version(text).pre:
            return next(
                (each for each in reversed(self.listed) if series(each) == series(text)), f"{Version(text)}.0"
            )
        return str(Version(text))

    def _from_name(self, name: str) -> str | None:
        """As in v2.7.1, release/2.7 and pytorch-v2.7.1.tar.gz, but not the 6.4 of fix-rocm-6.4."""
        found = _NAMED.search(name)
        if not found or Version(found[1]).major != Version(self.default).major:
            return None
        return self._release(found[1]) + (found[2] or "")

    def choose(self, wanted: str | None, source: Source | None) -> tuple[str, Source | None]:
        """The version, and its source unless that is the recipe's own for this release."""
        text = (wanted or "").strip()
        number, marked, ref = text.partition("@")
        if not marked and not _MEANT_AS_NUMBER.fullmatch(text):
            number, ref = "", text
        if ref or marked:
            if source:
                raise InputError(
                    f"--{self.name} names a git ref, and --source another source.",
                    f"Put the ref in the source, as in --source {self.name}=git+URL@REF.",
                )
            tagged = (each for each in self.listed if self.tag.format(each) == ref)
            source = next(map(self.upstream, tagged), None) or GitSource(self.repository, check_ref(ref))
        version = self._release(number) if number else None
        if source is None:
            return version or self.default, None
        stated = self.stated(source.peek)
        if version and stated and series(version) != series(stated):
            raise InputError(
                f"--{self.name} says {version}, but the source is {stated}.", f"Leave --{self.name} out."
            )
        about = source.describe()
        name = "" if about["kind"] == "folder" else str(about.get("ref") or about.get("name") or "")
        return version or stated or self._from_name(name) or f"{self.assume}{ASSUMED}", source
