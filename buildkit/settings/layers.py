"""Merging flags, BUILDKIT_* variables and buildkit.yaml, which count in that order."""

import difflib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from platformdirs import user_config_path

from buildkit.errors import InputError
from buildkit.settings.options import OPTIONS, PREFIX, Settings
from buildkit.text import load_yaml, reject_unknown

FORMAT = 1
FILENAME = "buildkit.yaml"


def find_file(named: Path | None, environment: Mapping[str, str]) -> Path | None:
    if chosen := named or environment.get(f"{PREFIX}CONFIG"):
        return Path(chosen).expanduser()
    places = (Path(FILENAME), user_config_path("buildkit") / FILENAME)
    return next((place for place in places if place.exists()), None)


def _from_file(path: Path) -> dict[str, Any]:
    data = load_yaml(path)
    if isinstance(data, Mapping):
        typed, data = data, {str(key).lower().lstrip("-").replace("-", "_"): data[key] for key in data}
        if len(typed) != len(data):
            raise InputError(f"{path} gives one key twice, spelled in two ways.", "Remove one of them.")
        if str(data.get("format", FORMAT)) != str(FORMAT):
            raise InputError(
                f"{path} has format {data['format']!r}, and this buildkit reads format {FORMAT}.",
                "Upgrade buildkit to open it.",
            )
    data = {} if data is None else data
    reject_unknown(data, ["format", *(option.key for option in OPTIONS)], path)
    given = (option for option in OPTIONS if data.get(option.key) is not None)
    return {each.name: each.read(data[each.key], f"{path}: {each.key}", path.parent) for each in given}


def _from_environment(environment: Mapping[str, str]) -> dict[str, Any]:
    given = (option for option in OPTIONS if environment.get(option.variable))
    return {
        each.name: each.read(each.from_variable(environment[each.variable]), each.variable, Path())
        for each in given
    }


def misspelt_variables(environment: Mapping[str, str]) -> list[str]:
    """Only a warning each: Docker's builder and buildkit's other commands have variables with this prefix."""
    known = {option.key for option in OPTIONS}
    others = (name for name in environment if name.startswith(PREFIX))
    words = {name: name.removeprefix(PREFIX).lower() for name in others}
    return [
        f"{name} is not a setting, and is ignored. Did you mean {PREFIX}{near.upper()}?"
        for name, word in sorted(words.items())
        if word not in known
        for near in difflib.get_close_matches(word, known, n=1, cutoff=0.8)
    ]


def load(
    flags: Mapping[str, object], environment: Mapping[str, str] = os.environ, file: Path | None = None
) -> Settings:
    """`flags` is by key, with None where not given. Sources merge by name; other values replace."""
    path = find_file(file, environment)
    given = (option for option in OPTIONS if flags.get(option.key) is not None)
    layers = [
        _from_file(path) if path else {},
        _from_environment(environment),
        {each.name: each.read(flags[each.key], f"--{each.key.replace('_', '-')}", Path()) for each in given},
    ]
    values: dict[str, Any] = {}
    for layer in layers:
        # A GPU named at a higher level is not to be mixed with a report or target from a lower one.
        if layer.get("arch", "auto").lower() != "auto" or "report" in layer:
            values = {
                name: value for name, value in values.items() if name not in ("arch", "report", "target")
            }
        # Nor is a package that is asked for to be skipped from below.
        asked = {*layer.get("only", ()), *layer.get("extras", ())}
        values["skip"] = tuple(name for name in values.get("skip", ()) if name not in asked)
        values |= {**layer, "source": {**values.get("source", {}), **layer.get("source", {})}}
    return Settings(**values)
