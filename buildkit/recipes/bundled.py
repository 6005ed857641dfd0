"""The torch of an existing bundle, standing in for one built in this run."""

import shutil
from pathlib import Path

from buildkit.bundle.manifest import Manifest, WheelEntry
from buildkit.engine.build import Build, Step
from buildkit.engine.recipe import Recipe
from buildkit.engine.spec import Spec
from buildkit.errors import InputError
from buildkit.files import remove_tree, sha256_file
from buildkit.sources.base import Source


class BundledTorch(Recipe):
    """It leaves torch in `wheels/`, and the bundle's other wheels in `beside/`."""

    name = "torch"
    cpu_seconds = 3.0
    disk_bytes = 700 << 20

    def __init__(self, bundle: Path, manifest: Manifest) -> None:
        self.bundle, self.manifest = bundle, manifest
        self.wheel = next(wheel for wheel in manifest.wheels if wheel.name == self.name)
        self.default_version = self.wheel.version.partition("+")[0]

    def sources(self, version: str) -> dict[str, Source]:
        return {}

    def patches(self, version: str, sources: dict[str, Source]) -> tuple[Path, ...]:
        return ()

    def steps(self, spec: Spec) -> list[Step]:
        # torch pins the wheels that it links, so its own hash stands for them too.
        return [Step("wheel", self._copy, self.wheel.sha256, ("wheels/*.whl", "beside"))]

    def _checked(self, wheel: WheelEntry) -> Path:
        path = self.bundle / wheel.file
        if not (path.is_file() and sha256_file(path) == wheel.sha256):
            raise InputError(f"{path} is missing, or differs from its manifest.", "Copy the bundle again.")
        return path

    def _copy(self, build: Build) -> None:
        beside = build.folder / "beside"
        remove_tree(beside)
        beside.mkdir()
        own = build.host(build.fresh_wheels())
        extensions = {
            name for name, made in self.manifest.packages.items() if "torch" in made.get("needs", ())
        }
        for wheel in self.manifest.wheels:
            if wheel.name not in extensions:
                shutil.copy(self._checked(wheel), own if wheel == self.wheel else beside)
