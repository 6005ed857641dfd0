from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "note", "warning", "error"]  # an error keeps a GPU from computing


@dataclass(frozen=True)
class Verdict:
    check: str
    status: Status
    message: str
    fix: str | None = None
