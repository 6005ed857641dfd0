"""A package's speed settings, and what its files cost when they were last measured."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml

from buildkit.engine.measured import Measured


@dataclass(frozen=True)
class Rule:
    path: str = ""  # a regular expression, searched in the source's path
    target: str = ""  # likewise in the name of its CMake target
    header: str | None = None
    group: int = 1  # at most this many sources are compiled as one
    holds: str = ""  # text that the source must hold

    def matches(self, path: str, target: str, text: str) -> bool:
        return bool(re.search(self.path, path) and re.search(self.target, target)) and self.holds in text


@dataclass(frozen=True)
class Tuning:
    headers: dict[str, list[str]] = field(default_factory=dict)
    rules: tuple[Rule, ...] = ()
    harmless_macros: tuple[str, ...] = ()  # may be defined ahead of a source's includes
    flags: dict[str, str] = field(default_factory=dict)  # added where the key is found in the command
    alone: tuple[str, ...] = ()  # ends of the paths of sources whose meaning a neighbour would change
    # Measured, not chosen. These save failed tries and order the jobs; they never change an object.
    starts_group: tuple[str, ...] = ()
    without_header: tuple[str, ...] = ()
    costs: dict[str, tuple[float, int]] = field(default_factory=dict)  # by job: CPU seconds, peak megabytes

    @classmethod
    def load(cls, folder: Path) -> "Tuning":
        chosen = yaml.safe_load((folder / "speed.yaml").read_text())
        measured = Measured.load(folder)
        return cls(
            chosen["headers"],
            tuple(Rule(**rule) for rule in chosen["rules"]),
            tuple(chosen.get("harmless_macros", ())),
            chosen.get("flags", {}),
            tuple(chosen.get("alone", ())),
            measured.starts_group,
            measured.without_header,
            measured.costs,
        )

    @property
    def choices(self) -> object:
        """The part that decides the compile commands."""
        return self.headers, self.rules, self.harmless_macros, self.flags, self.alone

    def ungrouped(self) -> "Tuning":
        return replace(self, rules=tuple(replace(rule, group=1) for rule in self.rules))

    def header_text(self, name: str) -> str:
        """A line that names another of these headers stands for its lines."""
        lines = self.headers[name]
        return "".join(
            self.header_text(line) if line in self.headers else f"#include <{line}>\n" for line in lines
        )
