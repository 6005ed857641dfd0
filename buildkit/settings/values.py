"""Reading one setting's value. Each reader takes it, its name for errors, and the base of relative paths."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from buildkit.engine.sizing import parse_size
from buildkit.errors import InputError
from buildkit.redact import redact
from buildkit.text import as_bool

_MOST = 4096  # jobs or cores


@dataclass(frozen=True)
class Placed:
    """Text that may be a relative path, with the folder that it would be relative to."""

    text: str
    base: Path

    @property
    def path(self) -> Path:
        return self.base / os.path.expanduser(self.text)

    def unless_word(self) -> str:
        """For a value that is either a name or a path."""
        return str(self.path) if "/" in self.text or self.text in (".", "..", "~") else self.text


def _scalar(value: object, where: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int) or not str(value).strip():
        raise InputError(f"{where} is {redact(repr(value))}.", "Give it one value, or leave it out.")
    if "\0" in str(value):
        raise InputError(f"{where} holds a NUL character.", "Type it again.")
    return str(value)


def _items(value: object, where: str) -> list[str]:
    return [_scalar(item, where) for item in (value if isinstance(value, list) else [value])]


def as_text(value: object, where: str, _base: Path) -> str:
    return _scalar(value, where).strip()


def as_joined(value: object, where: str, _base: Path) -> str:
    return _scalar(",".join(_items(value, where)), where)


def as_name_or_path(value: object, where: str, base: Path) -> str:
    return Placed(_scalar(value, where), base).unless_word()


def as_path(value: object, where: str, base: Path) -> Path:
    return Placed(_scalar(value, where), base).path


def as_report(value: object, where: str, base: Path) -> Path:
    return Path("-") if value == "-" else as_path(value, where, base)


def as_paths(value: object, where: str, base: Path) -> tuple[Path, ...]:
    return tuple(as_path(item, where, base) for item in _items(value, where))


def as_names(value: object, where: str, _base: Path) -> tuple[str, ...]:
    items = _items(value, where)
    names = tuple(word.lower() for item in items for word in re.split(r"[,\s]+", item) if word)
    if items and not names:
        raise InputError(f"{where} names no package.", "Separate names with commas, as in torch,magma.")
    return names


def as_names_or_recipes(value: object, where: str, base: Path) -> tuple[str | Path, ...]:
    found: list[str | Path] = []
    for item in _items(value, where):
        is_file = item.lower().endswith((".yaml", ".yml"))
        if is_file and Placed(item, base).path.is_file():
            found.append(as_path(item, where, base))
        elif is_file and "," in item:
            found += as_names_or_recipes([part.strip() for part in item.split(",")], where, base)
        else:
            found += [as_path(item, where, base)] if is_file else as_names(item, where, base)
    return tuple(found)


def as_count(value: object, where: str, _base: Path) -> int:
    text = _scalar(value, where).strip()
    if not (re.fullmatch("[0-9]{1,9}", text) and 1 <= int(text) <= _MOST):
        raise InputError(f"{where} is {text!r}.", f"Give a whole number from 1 to {_MOST}.")
    return int(text)


def as_size(value: object, where: str, _base: Path) -> int:
    text = _scalar(value, where)
    try:
        return parse_size(text)
    except InputError as error:
        raise InputError(f"{where}: {error.cause}", error.advice) from error


def as_switch(value: object, where: str, _base: Path) -> bool:
    return as_bool(value, where)


def as_url(value: object, where: str, _base: Path) -> str:
    text = _scalar(value, where).strip()
    if not re.fullmatch(r"https?://[^\s/]\S*", text):
        raise InputError(
            f"{where} is {redact(text)!r}.", "Give an address that starts with http:// or https://."
        )
    return text


def as_sources(value: object, where: str, base: Path) -> dict[str, Placed]:
    if isinstance(value, Mapping):
        pairs = [(str(name), _scalar(text, f"{where}: {name}")) for name, text in value.items()]
    else:
        pairs = [item.partition("=")[::2] for item in _items(value, where)]
    for name, text in pairs:
        if not (text and re.fullmatch(r"[\w.-]+", name.strip())):
            shown = redact(f"{name}={text}" if text else name)
            raise InputError(
                f"{where} is {shown!r}.", "Write NAME=SOURCE, as in bitsandbytes=./bitsandbytes."
            )
    return {name.strip().lower(): Placed(text, base) for name, text in pairs}
