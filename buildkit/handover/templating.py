"""Filling the files under templates/."""

import json
import re
from pathlib import Path

TEMPLATES = Path(__file__).with_name("templates")


def render(template: str, /, **values: str) -> str:
    """Replace each `@name@`. The caller quotes a value for the place where it lands."""
    return re.sub(r"@([a-z_]+)@", lambda match: values[match[1]], (TEMPLATES / template).read_text("utf-8"))


def flow(value: object) -> str:
    """A value as YAML on one line. JSON is valid YAML, and keeps 3.10 and `no` strings."""
    return json.dumps(value, ensure_ascii=False)


def block(items: list[object], indent: int) -> str:
    """A YAML list that follows its key's colon."""
    return "".join(f"\n{' ' * indent}- {flow(item)}" for item in items) or " []"
