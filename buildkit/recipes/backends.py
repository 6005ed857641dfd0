"""Running a project's own build back end, at a pinned version and with no network."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

import yaml

from buildkit.engine import kit
from buildkit.engine.build import SOURCE, Build
from buildkit.sources.base import Source
from buildkit.sources.pypi import PypiSource

_PLACE = ".buildkit-backend"
_HOOK = (
    "import importlib, json, sys; "
    "importlib.import_module(sys.argv[1]).build_wheel(sys.argv[2], json.loads(sys.argv[3]))"
)


def _pin(backend: str) -> dict[str, str]:
    pins: dict[str, dict[str, str]] = yaml.safe_load(
        (Path(__file__).with_name("data") / "backends.yaml").read_text()
    )
    return pins[backend]


def source(backend: str) -> dict[str, Source]:
    """The back end, as a part of the source tree."""
    pin = _pin(backend)
    return {_PLACE: PypiSource(backend, pin["version"], pin["filename"], pin["sha256"])}


def build_wheel(
    build: Build,
    backend: str,
    project: str,
    settings: Mapping[str, str] | None = None,
    environment: Mapping[str, str] | None = None,
    on_line: Callable[[str], None] = lambda _: None,
) -> None:
    # The kit has what scikit-build-core imports. It must stay away from setuptools, whose plugin it is.
    path = f"{SOURCE}/{_PLACE}" if backend == "setuptools" else f"{SOURCE}/{_PLACE}:{kit.BACKENDS}"
    argv = [
        build.python,
        "-c",
        _HOOK,
        _pin(backend)["module"],
        build.fresh_wheels(),
        json.dumps(settings or {}),
    ]
    offline = {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1", "VALIDATE_PYPROJECT_NO_NETWORK": "1"}
    build.run(argv, project, {**offline, **(environment or {})}, on_line)
