"""The values of a recipe file, each checked as it is read."""

import re
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from buildkit.errors import InputError
from buildkit.redact import redact
from buildkit.text import reject_unknown


class Fields:
    """A mapping of a YAML file. A key without a value counts as absent."""

    def __init__(self, mapping: object, known: Iterable[str], where: str) -> None:
        reject_unknown(mapping, known, where)
        assert isinstance(mapping, Mapping)
        self.values = {key: value for key, value in mapping.items() if value is not None}
        self.where = where

    def error(self, key: str, problem: str, advice: str) -> InputError:
        return InputError(redact(f"{self.where}: `{key}` {problem}."), advice)

    def _text(self, key: str, value: object) -> str:
        if isinstance(value, bool) or value is None:
            # YAML has dropped the spelling, and a build that wants TRUE does not take true.
            raise self.error(key, "must be text", 'Put quotes around the value, as in "TRUE" or "".')
        if not isinstance(value, str | int) or not re.fullmatch(r"[^\0\ud800-\udfff]*", str(value)):
            raise self.error(key, "must be text", "Put quotes around a value that holds `: `, `[` or `{`.")
        return str(value)

    def text(self, key: str, default: str = "") -> str:
        return self._text(key, self.values.get(key, default)).strip()

    def required(self, key: str, example: str) -> str:
        if not (value := self.text(key)):
            raise self.error(key, "is missing", f"Add a line such as `{key}: {example}`.")
        return value

    def texts(self, key: str) -> tuple[str, ...]:
        """A list, or a single value that stands for a list of one."""
        value = self.values.get(key, [])
        items = value if isinstance(value, list) else [value]
        found = (self._text(key, item).strip() for item in items if item is not None)
        return tuple(dict.fromkeys(filter(None, found)))

    def words(self, key: str) -> tuple[str, ...]:
        """A list of names, which may also be written on one line."""
        return tuple(
            dict.fromkeys(word for text in self.texts(key) for word in re.findall(r"[^\s,;]+", text))
        )

    def pairs(self, key: str) -> dict[str, str]:
        value = self.values.get(key, {})
        if not isinstance(value, Mapping):
            raise self.error(
                key, "must hold `name: value` lines", "Indent them, with a space after the colon."
            )
        return {self._text(key, name): self._text(f"{key}.{name}", each) for name, each in value.items()}

    def within(self, key: str, path: str) -> str:
        """A path that stays inside the source. The top is the empty string."""
        place = PurePosixPath(path)
        if place.is_absolute() or ".." in place.parts or len(path) > 200:
            raise self.error(key, f"has {path[:200]!r}, which is not in the source", "Write a relative path.")
        return "/".join(place.parts)
