"""Which wheels belong in a bundle, going by what they require of each other."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from buildkit.bundle import wheelfile


@dataclass(frozen=True)
class Member:
    path: Path
    name: str
    version: str
    requires: tuple[Requirement, ...]  # whatever extras are chosen

    @classmethod
    def read(cls, path: Path) -> "Member":
        requires = []
        with wheelfile.open_wheel(path) as wheel:
            for line in wheel.requires:
                with suppress(InvalidRequirement):
                    requires.append(Requirement(line))
            always = tuple(each for each in requires if "extra" not in str(each.marker))
            return cls(path, wheel.name, wheel.version, always)

    def holds(self, file: str) -> bool:
        """`file` is a path under site-packages."""
        with wheelfile.open_wheel(self.path) as wheel:
            return file in map(wheelfile.installed_path, wheel.members)


def closure(names: Iterable[str], members: Mapping[str, Member]) -> dict[str, Member]:
    """These members, and all the others that they require."""
    found, todo = {}, list(names)
    while todo:
        if (name := todo.pop()) in members and name not in found:
            found[name] = members[name]
            todo += [canonicalize_name(each.name) for each in members[name].requires]
    return dict(sorted(found.items()))


def unmet(member: Member, members: Mapping[str, Member]) -> Requirement | None:
    """A requirement that the bundle's wheel of that name does not satisfy."""
    for each in closure([member.name], members).values():
        for requirement in each.requires:
            other = members.get(canonicalize_name(requirement.name))
            if other and not requirement.specifier.contains(other.version, prereleases=True):
                return requirement
    return None
