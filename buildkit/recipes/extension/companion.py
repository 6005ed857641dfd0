"""A library that is released in step with torch."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import yaml
from packaging.version import InvalidVersion, Version

from buildkit.engine.spec import Spec
from buildkit.errors import UnsupportedError
from buildkit.recipes.extension.base import Extension
from buildkit.recipes.extension.method import Method
from buildkit.sources import patching
from buildkit.sources.base import Source
from buildkit.sources.debian_source import DebianSource
from buildkit.sources.git import GitSource
from buildkit.toolchains.lock import load_lock

_DATA = Path(__file__).parents[1] / "data"


def _stated_version(source: Source) -> str | None:
    try:
        return Version((source.peek("version.txt") or "").strip()).public
    except InvalidVersion:
        return None


class Companion(Extension):
    """The default version comes from Debian. Others are upstream's tags."""

    debian: str  # its source package
    repository: str
    any_release: Method
    default_release: Method

    @cached_property
    def _for_torch(self) -> dict[str, str]:
        return dict(yaml.safe_load((_DATA / self.name / "releases.yaml").read_text())["for_torch"])

    def releases(self) -> dict[str, bool]:
        return {own: self.built_here and own == self.default_version for own in self._for_torch.values()}

    def _matching(self, torch: str) -> str | None:
        """The release made for this torch, or else the last one of the same series."""
        wanted = Version(torch)
        series = [
            own for key, own in self._for_torch.items() if Version(key).release[:2] == wanted.release[:2]
        ]
        return self._for_torch.get(wanted.base_version) or max(series, key=Version, default=None)

    def sources(self, version: str) -> dict[str, Source]:
        if version == self.default_version:
            # Only upstream's tarball: Debian's patches tie it to the system's libraries.
            return {"": DebianSource(load_lock().sources[self.debian][:1])}
        return {"": GitSource(self.repository, f"v{version}")}

    def choose(
        self, wanted: str | None, source: Source | None, needs: dict[str, Spec]
    ) -> tuple[str, dict[str, Source]]:
        torch = needs["torch"].version
        version = wanted or (source and _stated_version(source)) or self._matching(torch)
        if source:
            return version or self.default_version, {"": source}
        if not version:
            raise UnsupportedError(
                f"No release of {self.name} is known for torch {torch}.",
                f"Name one with --source {self.name}=git+{self.repository}@REF, or use --skip {self.name}.",
            )
        return version, self.sources(version)

    def _is_default(self, version: str) -> bool:
        return Version(version).base_version == self.default_version

    def patches(self, version: str, sources: dict[str, Source]) -> tuple[Path, ...]:
        return patching.ours(self.name, Version(version).base_version)

    def check(self, spec: Spec) -> list[str]:
        torch, notes = spec.needs["torch"].version, []
        managed = isinstance(spec.sources[""], DebianSource) and self._for_torch.get(torch) == spec.version
        if not (managed and self.built_here):
            notes.append(f"{self.name} {spec.version} from this source is not built here with torch {torch}.")
        match = self._matching(torch)
        if match and Version(match).release[:2] != Version(spec.version).release[:2]:
            notes.append(f"The release of {self.name} that goes with torch {torch} is {match}.")
        return notes

    def method(self, spec: Spec) -> Method:
        if not self._is_default(spec.version):
            return self.any_release
        return replace(self.default_release, check=(_DATA / self.name / "check.py").read_text())
