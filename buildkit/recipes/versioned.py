"""A recipe with a `versions.yaml`: it takes a version or a git ref, and knows which pairings fail."""

import re
from dataclasses import replace

from buildkit.engine.build import SOURCE, Build
from buildkit.engine.recipe import Recipe
from buildkit.engine.spec import Spec
from buildkit.errors import InputError, UnsupportedError
from buildkit.recipes.releases import ASSUMED, Releases, series, within
from buildkit.sources.base import Source
from buildkit.sources.debian_source import DebianSource
from buildkit.sources.local import LocalSource


class Versioned(Recipe):
    def __init__(self, table: Releases) -> None:
        self.table = table
        self.name, self.default_version = table.name, table.default

    def sources(self, version: str) -> dict[str, Source]:
        return {"": self.table.upstream(version), **self.tools(version)}

    def tools(self, version: str) -> dict[str, Source]:
        """What is unpacked beside any source of this version, because the build has no network."""
        return {}

    def releases(self) -> dict[str, bool]:
        built = {entry["version"] for entry in self.table.built}
        return {version: version in built for version in self.table.listed}

    def choose(
        self, wanted: str | None, source: Source | None, needs: dict[str, Spec]
    ) -> tuple[str, dict[str, Source]]:
        version, source = self.table.choose(wanted, source)
        return version, {"": source, **self.tools(version)} if source else self.sources(version)

    def supports_python(self, version: str, python: str) -> bool:
        return within(python, self.table.facts(version).get("python", ""))

    def _as_released(self, spec: Spec) -> bool:
        """A fork or a patch may exist just to cure a known failure, so it is never refused for one."""
        tree = spec.sources[""]
        known = (self.sources(spec.version)[""], self.table.upstream(spec.version))
        return tree in known and spec.patches == self.patches(spec.version, spec.sources)

    def _holds(self, pairing: dict[str, str], spec: Spec) -> bool:
        versions = {"version": spec.version, "rocm": spec.rocm.version}
        versions |= {name: need.version for name, need in spec.needs.items()}
        ranges = {key: value for key, value in pairing.items() if key not in ("why", "advice", "targets")}
        return all(key in versions and within(versions[key], value) for key, value in ranges.items()) and any(
            re.fullmatch(pairing.get("targets", ".*"), target) for target in spec.targets
        )

    def _require_served(self, spec: Spec) -> None:
        oldest, pythons = self.table.listed[0], self.table.facts(spec.version).get("python", "")
        if not within(spec.version, f">={series(oldest)}"):
            raise UnsupportedError(
                f"{self.name} {spec.version} is older than {series(oldest)}, the first that buildkit serves.",
                "`buildkit list` shows the versions.",
            )
        if spec.python and not self.supports_python(spec.version, spec.python.version):
            fitting = [each for each in self.table.listed if self.supports_python(each, spec.python.version)]
            other = f", or --{self.name} {fitting[0]}" if fitting else ""
            raise UnsupportedError(
                f"{self.name} {spec.version} needs Python {pythons}, not {spec.python.version}.",
                f"Choose another with --python{other}.",
            )

    def _not_built_here(self, spec: Spec) -> str | None:
        this = {
            "version": spec.version,
            "source": "debian" if isinstance(spec.sources[""], DebianSource) else "other",
            "toolchain": spec.rocm.kind,
            "rocm": spec.rocm.series,
            "target": ", ".join(spec.targets),
        }
        if this in self.table.built:
            return None
        if any({**entry, "target": this["target"]} == this for entry in self.table.built):
            return f"{self.name} {spec.version} has been built here, but not for {this['target']}."
        origin = "Debian's source" if this["source"] == "debian" else "this source"
        return (
            f"{self.name} {spec.version.removesuffix(ASSUMED)} from {origin}, on {spec.rocm.kind} ROCm "
            f"{spec.rocm.series}, has not been built here. It may need a patch (--patches)."
        )

    def check(self, spec: Spec) -> list[str]:
        notes = []
        if spec.version.endswith(ASSUMED) and not isinstance(spec.sources[""], LocalSource):
            notes.append(
                f"The version of {self.name} is not known before its source is fetched, so the plan is for "
                f"{series(spec.version)}. To state it, write --{self.name} VERSION@REF, or --{self.name} "
                "VERSION beside --source."
            )
        else:
            self._require_served(spec)
        for pairing in (each for each in self.table.pairings if self._holds(each, spec)):
            guessed = any(need.version.endswith(ASSUMED) for need in spec.needs.values())
            if self._as_released(spec) and not guessed:
                raise UnsupportedError(pairing["why"], pairing["advice"])
            notes.append(f"Unless your source or patches cure it: {pairing['why']}")
        if self._as_released(spec) and spec.version not in self.table.commits:
            notes.append(
                f"{self.name} {spec.version} is not in `buildkit list`. Its tag is fetched if there is one, "
                "and built like the versions nearest to it."
            )
        untried = self._not_built_here(spec)
        theirs = self.table.facts(spec.version).get("rocm")
        if untried and theirs and theirs.partition(".")[0] != spec.rocm.version.partition(".")[0]:
            untried += f" Its authors build it for ROCm {theirs}."
        return [*notes, *([untried] if untried else [])]

    def true_version(self, build: Build) -> str:
        """The wheel's version. It stops the build if the fetched tree is not what the plan took it for."""
        planned = build.spec.version
        stated = self.table.stated(LocalSource(build.host(SOURCE)).peek)
        if stated is None:
            return planned
        if planned.endswith(ASSUMED):
            self._require_served(replace(build.spec, version=stated))
            ways = [self.table.facts(version) for version in (planned, stated)]
            if all(ways[0].get(key) == ways[1].get(key) for key in ("backend", "flags", "edits")):
                return stated
        elif series(stated) == series(planned):
            return planned
        raise InputError(
            f"The source of {self.name} is version {stated}, and the plan was made for {series(planned)}.",
            f"Run again with --{self.name} {series(stated)}@REF, or with --{self.name} {series(stated)} "
            "beside --source. The download is kept.",
        )
