"""What a package's cold build cost on the reference machine, as its measured.json holds it."""

import json
from dataclasses import dataclass, field
from pathlib import Path

FILENAME = "measured.json"
FORMAT = 1


@dataclass(frozen=True)
class StepCost:
    """CPU seconds, for one target."""

    serial: float = 0.0  # what no second core shortens
    host: float = 0.0
    hip: float = 0.0
    longest_host: float = 0.0
    longest_hip: float = 0.0


@dataclass(frozen=True)
class Measured:
    package: str = ""
    version: str = ""
    disk_bytes: int = 0
    steps: dict[str, StepCost] = field(default_factory=dict)
    costs: dict[str, tuple[float, int]] = field(default_factory=dict)  # by job: CPU seconds, peak megabytes
    starts_group: tuple[str, ...] = ()
    without_header: tuple[str, ...] = ()

    @classmethod
    def load(cls, folder: Path) -> "Measured":
        if not (path := folder / FILENAME).exists():
            return cls()
        data = json.loads(path.read_text())
        return cls(
            data["package"],
            data["version"],
            data["disk_bytes"],
            {name: StepCost(**cost) for name, cost in data["steps"].items()},
            {name: (seconds, megabytes) for name, (seconds, megabytes) in data["costs"].items()},
            tuple(data["starts_group"]),
            tuple(data["without_header"]),
        )
