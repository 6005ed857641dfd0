"""A recipe that is written in YAML. docs/recipes.md describes the keys."""

import os
import re
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from buildkit.engine.spec import Spec
from buildkit.errors import InputError, UnsupportedError
from buildkit.recipes.extension import support
from buildkit.recipes.extension.base import Extension
from buildkit.recipes.extension.fields import Fields
from buildkit.recipes.extension.method import PLACEHOLDER, PLACEHOLDERS, REQUIREMENTS, Method
from buildkit.sources.base import Source
from buildkit.sources.pypi import PypiSource
from buildkit.sources.typed import parse_source
from buildkit.text import as_bool, load_yaml, name_of, suggest

FORMAT = 1
KEYS = (
    *("format", "name", "version", "note", "cpu_seconds", "needs", *support.KEYS),
    *("source", "extra_sources", "patches", "build_requires", *Method.__dataclass_fields__),
)
_NAME = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9._-]{0,80}[A-Za-z0-9])?")
# The sandbox, the compiler cache and the choice of targets depend on these.
_RESERVED = re.compile(
    r"(|PYTHON|LD_LIBRARY_)PATH|CC|CXX|HIP_CLANG_PATH|ROCM_(PATH|HOME)|PYTORCH_ROCM_ARCH|(CCACHE|BUILDKIT)_.*"
)


def _name(fields: Fields, key: str, text: str) -> str:
    if not _NAME.fullmatch(text):
        raise fields.error(key, f"has {text[:100]!r}, which is no package name", "Use letters, digits and -.")
    return canonicalize_name(text)


def _source(fields: Fields, key: str, text: str, base: Path) -> Source:
    try:
        return parse_source(text, base)
    except InputError as error:
        raise InputError(f"{fields.where}, `{key}`: {error.cause}", error.advice) from None


def _sources(fields: Fields, base: Path) -> dict[str, Source]:
    sources = {"": _source(fields, "source", fields.required("source", "."), base)}
    # Sorted, so that a folder is filled before the folders inside it.
    for folder, text in sorted(fields.pairs("extra_sources").items()):
        place = fields.within("extra_sources", folder)
        if place in sources or place.startswith(REQUIREMENTS):
            raise fields.error("extra_sources", f"cannot fill {folder!r}", "Give each its own subfolder.")
        sources[place] = _source(fields, "extra_sources", text, base)
    for number, text in enumerate(fields.texts("build_requires")):
        if not re.search(r"\.whl(?:[?#]|$)", text):
            raise fields.error(
                "build_requires",
                f"has {text[:100]!r}, which is not a wheel",
                "Write pypi:FILENAME.whl#sha256=HASH, or the path of a wheel. The index shows name and hash.",
            )
        sources[f"{REQUIREMENTS}/{number}"] = _source(fields, "build_requires", text, base)
    return sources


def _version(fields: Fields, source: Source) -> str:
    pinned = source.version if isinstance(source, PypiSource) else None
    text = fields.text("version") or pinned or fields.required("version", "1.0.0")
    try:
        version = Version(text)
    except InvalidVersion:
        version = None
    if version is None or version.local or len(text) > 40:
        raise fields.error("version", f"is {text[:80]!r}", "Write one such as 1.2.0, without a + part.")
    if pinned and Version(pinned) != version:
        raise fields.error("version", f"is {version}, but the source is {pinned}", "Remove `version`.")
    return str(version)


def _patches(fields: Fields, base: Path) -> tuple[Path, ...]:
    paths = tuple(Path(os.path.abspath(base / name)) for name in fields.texts("patches"))
    for path in paths:
        if not (os.path.isfile(path) and os.access(path, os.R_OK)):
            raise fields.error("patches", f"names {path}, which cannot be read", "Paths start at the recipe.")
    return paths


def _settings(fields: Fields, key: str) -> dict[str, str]:
    settings = fields.pairs(key)
    for name, text in settings.items():
        for word in set(PLACEHOLDER.findall(text)) - set(PLACEHOLDERS):
            near = suggest(word, PLACEHOLDERS)
            known = f"No shell reads the values. The placeholders are: {', '.join(PLACEHOLDERS)}."
            advice = f"Did you mean ${{{near}}}?" if near else known
            raise fields.error(f"{key}.{name}", f"uses ${{{word}}}, which is unknown", advice)
    return settings


def _method(fields: Fields) -> Method:
    environment = _settings(fields, "environment")
    for name in environment:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise fields.error(
                "environment", f"has {name[:80]!r}, which is no variable", "Write `NAME: value`."
            )
        if _RESERVED.fullmatch(name):
            raise fields.error("environment", f"sets {name}, which buildkit must set itself", "Remove it.")
    for text in fields.texts("requires"):
        try:
            Requirement(text)
        except InvalidRequirement:
            raise fields.error(
                "requires", f"has {text[:80]!r}", "Write one a line, as pip takes it."
            ) from None
    for header in fields.words("precompile"):
        if not re.fullmatch(r"[\w./+-]+", header):
            raise fields.error("precompile", f"has {header[:80]!r}", "Write a header as in torch/types.h.")
    patterns = tuple(fields.within("hipify", pattern) for pattern in fields.texts("hipify"))
    for pattern in patterns:
        if not pattern or re.search(r"[^/]\*\*|\*\*(?!/)", pattern):
            raise fields.error("hipify", f"has {pattern!r}", "Write patterns of files, such as csrc/**/*.cu.")
    gpu_code = fields.values.get("gpu_code")
    return Method(
        directory=fields.within("directory", fields.text("directory")),
        environment=environment,
        config_settings=_settings(fields, "config_settings"),
        hipify=patterns,
        precompile=fields.words("precompile"),
        requires=tuple(str(Requirement(text)) for text in fields.texts("requires")),
        gpu_code=None if gpu_code is None else as_bool(gpu_code, f"{fields.where}: `gpu_code`"),
        check=fields.text("check"),
    )


class FileRecipe(Extension):
    def __init__(self, fields: Fields, base: Path) -> None:
        self.name = _name(fields, "name", fields.required("name", "my-extension"))
        self.needs = tuple(
            dict.fromkeys(["torch", *(_name(fields, "needs", w) for w in fields.words("needs"))])
        )
        self.note = fields.text("note")
        self.limits = support.read_limits(fields)
        self._sources = _sources(fields, base)
        self.default_version = _version(fields, self._sources[""])
        self._patches = _patches(fields, base)
        self._method = _method(fields)
        if not re.fullmatch(r"[0-9]{1,7}", seconds := fields.text("cpu_seconds", "120")):
            raise fields.error("cpu_seconds", f"is {seconds[:80]!r}", "Write a whole number.")
        self.cpu_seconds = float(seconds)

    def sources(self, version: str) -> dict[str, Source]:
        return dict(self._sources)

    def choose(
        self, wanted: str | None, source: Source | None, needs: dict[str, Spec]
    ) -> tuple[str, dict[str, Source]]:
        if source:
            version = wanted or (source.version if isinstance(source, PypiSource) else self.default_version)
            return version, {**self._sources, "": source}
        if wanted not in (None, self.default_version):
            raise UnsupportedError(
                f"The recipe of {self.name} is for {self.default_version}, not {wanted}.",
                f"Name the other release with --source {self.name}=SOURCE.",
            )
        return self.default_version, self.sources(self.default_version)

    def patches(self, version: str, sources: dict[str, Source]) -> tuple[Path, ...]:
        return self._patches

    def check(self, spec: Spec) -> list[str]:
        refusals = [refusal for limit in self.limits if (refusal := limit.refusal(spec))]
        if refusals and spec.version == self.default_version:
            causes, advice = zip(*((each.cause, each.advice) for each in refusals), strict=True)
            raise UnsupportedError("\n".join(causes), "\n".join(dict.fromkeys(advice)))
        if spec.version != self.default_version:
            return [f"The recipe of {self.name} is for {self.default_version}. Its limits are not applied."]
        return [f"{self.name}: {self.note}"] if self.note else []

    def method(self, spec: Spec) -> Method:
        return self._method


def load_recipe(path: Path) -> FileRecipe:
    """Read a recipe, or the recipe.yaml of a folder. Nothing is downloaded, and none of its code runs."""
    path = path / "recipe.yaml" if os.path.isdir(path) else path
    data, where = load_yaml(path), name_of(path)
    # First, because a later format may have keys that this one rejects.
    if isinstance(data, dict) and str(data.get("format", FORMAT)).strip() not in (f"{FORMAT}", f"{FORMAT}.0"):
        raise InputError(
            f"{where} has format {str(data['format'])[:40]}, and this buildkit reads format {FORMAT}.",
            "Upgrade buildkit, or correct the line.",
        )
    fields = Fields(data, KEYS, where)
    fields.required("format", str(FORMAT))
    return FileRecipe(fields, path.absolute().parent)
