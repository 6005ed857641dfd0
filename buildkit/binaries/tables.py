"""The facts under data/, read once."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

DATA = Path(__file__).with_name("data")


@cache
def table(name: str) -> Any:
    return yaml.safe_load((DATA / f"{name}.yaml").read_bytes())
