"""The interface between the engine and a package."""

from pathlib import Path

from buildkit.engine.build import Build, Step
from buildkit.engine.spec import Spec
from buildkit.sources import patching
from buildkit.sources.base import Source


class Recipe:
    name: str
    default_version: str
    needs: tuple[str, ...] = ()  # built first, even when not asked for
    uses: tuple[str, ...] = ()  # built first, unless skipped
    per_python = True
    revision = 1  # raise it when the recipe's code changes what it makes of the same inputs
    cpu_seconds: float = 60.0  # for one target, on the reference machine
    disk_bytes: int = 200 << 20
    built_here = False  # the default version, from its real source

    def releases(self) -> dict[str, bool]:
        """Each known version, and whether it has been built here."""
        return {self.default_version: self.built_here}

    def sources(self, version: str) -> dict[str, Source]:
        raise NotImplementedError

    def choose(
        self, wanted: str | None, source: Source | None, needs: dict[str, Spec]
    ) -> tuple[str, dict[str, Source]]:
        """The version and its sources, from `--NAME VERSION` and `--source`. It downloads nothing."""
        version = wanted or self.default_version
        return version, {"": source} if source else self.sources(version)

    def patches(self, version: str, sources: dict[str, Source]) -> tuple[Path, ...]:
        return patching.ours(self.name, version)

    def check(self, spec: Spec) -> list[str]:
        """Raise UnsupportedError for what is known not to work. Return what the user should know first."""
        return []

    def flags(self, spec: Spec) -> dict[str, str]:
        """The build's settings, for the manifest."""
        return {}

    def prepare(self, build: Build) -> None:
        """Change the patched source tree further. The result must not depend on the targets."""

    def steps(self, spec: Spec) -> list[Step]:
        """Those after `prepare`. The last is "wheel", and leaves one wheel in `fresh_wheels`."""
        raise NotImplementedError
