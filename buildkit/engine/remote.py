"""How other machines take part in a build."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

from buildkit.engine import speedup

if TYPE_CHECKING:
    from buildkit.engine.build import Build


class Remote(Protocol):
    def fill_cache(
        self,
        build: "Build",
        folder: str,
        goals: Sequence[str],
        environment: Mapping[str, str],
        graph: speedup.Rewritten,
    ) -> None:
        """Put the goals' objects into the compiler cache. ninja compiles here whatever is still missing."""
