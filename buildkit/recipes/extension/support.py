"""The targets and versions that a recipe serves."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from buildkit.engine.spec import Spec
from buildkit.errors import UnsupportedError
from buildkit.recipes.extension.fields import Fields

KEYS = ("targets", "torch", "python")
_TARGET = re.compile(r"gfx(?:\d{1,2}\d[0-9a-f]|[0-9a-f]*[*?][0-9a-f*?]*)")
_SHOWN = {"targets": "", "torch": "torch ", "python": "Python "}
_INSTEAD = {
    "targets": "Leave it out, or build for one of those with --arch.",
    "torch": "Leave it out, or choose such a version with --torch.",
    "python": "Leave it out, or choose such a version with --python.",
}


@dataclass(frozen=True)
class Limit:
    key: str
    only: tuple[str, ...]  # patterns of targets, or alternative version specifiers
    stated_in: str = ""
    instead: str = ""

    def _allows(self, value: str) -> bool:
        if self.key == "targets":
            return any(fnmatchcase(value.partition(":")[0], pattern) for pattern in self.only)
        # A build from the branch that leads to 2.7.0 counts as 2.7.0.
        return any(SpecifierSet(each).contains(Version(value).base_version) for each in self.only)

    def refusal(self, spec: Spec) -> UnsupportedError | None:
        assert spec.python
        versions = {"torch": spec.needs["torch"].version, "python": spec.python.version}
        asked = spec.targets if self.key == "targets" else (versions[self.key],)
        if not (refused := [value for value in asked if not self._allows(value)]):
            return None
        shown, reason = _SHOWN[self.key], f", according to {self.stated_in}" if self.stated_in else ""
        return UnsupportedError(
            f"{spec.name} {spec.version} does not support {shown}{', '.join(refused)}. "
            f"It supports {shown}{(' or ' if shown else ', ').join(self.only)}{reason}.",
            self.instead or _INSTEAD[self.key],
        )


def _targets(fields: Fields, key: str) -> tuple[str, ...]:
    names = tuple(word.lower() for word in fields.words(key))
    for name in names:
        if not _TARGET.fullmatch(name):
            raise fields.error(
                key, f"has {name[:80]!r}, which is no target", "Write gfx906, or gfx11* for many."
            )
    return names


def _specifiers(fields: Fields, key: str) -> tuple[str, ...]:
    found = []
    for text in fields.texts(key):
        # A bare 2.6 means the whole series, as it does in speech.
        bare = re.fullmatch(r"(\d+(?:\.\d+)*?)(\.[*x])?", text)
        found.append(f"=={bare[1]}{'.*' if bare[1].count('.') < 2 else ''}" if bare else text)
        try:
            valid = len(SpecifierSet(found[-1])) > 0
        except InvalidSpecifier:
            valid = False
        if not valid:
            raise fields.error(key, f"has {text[:80]!r}", 'Write a version (2.6) or a range (">=2.4,<2.8").')
    return tuple(found)


def read_limits(recipe: Fields) -> tuple[Limit, ...]:
    limits = []
    for key in (key for key in KEYS if key in recipe.values):
        read = _targets if key == "targets" else _specifiers
        if isinstance(value := recipe.values[key], Mapping):
            long = Fields(value, ("only", "stated_in", "instead"), f"{recipe.where}, `{key}`")
            limits.append(Limit(key, read(long, "only"), long.text("stated_in"), long.text("instead")))
        else:
            limits.append(Limit(key, read(recipe, key)))
        if not limits[-1].only:
            raise recipe.error(
                key, "allows nothing", "List what is supported, or remove the key to allow all."
            )
    return tuple(limits)
