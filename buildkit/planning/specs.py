"""The version, sources and patches of each chosen package."""

from collections.abc import Callable, Iterable
from functools import partial

from buildkit.engine.recipe import Recipe
from buildkit.engine.spec import Python, Spec
from buildkit.errors import InputError, UnsupportedError
from buildkit.planning import packages
from buildkit.recipes.bundled import BundledTorch
from buildkit.recipes.pytorch import PyTorch
from buildkit.settings import Settings
from buildkit.sources import patching
from buildkit.sources.base import Source
from buildkit.sources.typed import parse_source
from buildkit.toolchains.base import Rocm


def check_patch_folders(settings: Settings, known: list[str]) -> None:
    """A patch that would silently go unused is found out only after hours."""
    for folder in settings.patches:
        advice = f"Put each patch in {folder}/PACKAGE, as in {folder}/torch/001-fix.patch."
        if not folder.is_dir():
            raise InputError(f"The patch folder {folder} does not exist.", advice)
        for patch in sorted([*folder.rglob("*.patch"), *folder.rglob("*.diff")]):
            parts = patch.relative_to(folder).parts
            if parts[0] not in known or len(parts) not in (2, 3) or patch.suffix != ".patch":
                raise InputError(f"{patch} would be applied to no package.", advice)


def _given_source(settings: Settings, choice: packages.Choice, name: str) -> Source | None:
    given = {packages.canonical(key, choice.known, "--source"): each for key, each in settings.source.items()}
    return parse_source(given[name].text, given[name].base) if name in given else None


def python_suits(settings: Settings, choice: packages.Choice) -> Callable[[str], bool]:
    """Whether the chosen PyTorch supports a Python."""
    torch = next((recipe for recipe in choice.recipes if isinstance(recipe, PyTorch)), None)
    if torch is None:
        return lambda _: True
    version, _ = torch.choose(settings.torch, _given_source(settings, choice, torch.name), {})
    return partial(torch.supports_python, version)


def specify(
    settings: Settings,
    choice: packages.Choice,
    recipes: Iterable[Recipe],
    base: tuple[tuple[str, ...], Rocm, Python],
) -> tuple[dict[str, Spec], list[str]]:
    """Each package's spec, and what the user should know of them."""
    targets, rocm, python = base
    specs: dict[str, Spec] = {}
    notes = []
    for recipe in recipes:
        name, bundled = recipe.name, isinstance(recipe, BundledTorch)
        needs = {other: specs[other] for other in (*recipe.needs, *recipe.uses) if other in specs}
        wanted = None if bundled else settings.versions.get(name)
        source = None if bundled else _given_source(settings, choice, name)
        try:
            version, sources = recipe.choose(wanted, source, needs)
            users = () if bundled else patching.users(name, version, settings.patches)
            patches = (*recipe.patches(version, sources), *(patch.absolute() for patch in users))
            its_python = python if recipe.per_python else None
            spec = Spec(name, version, targets, rocm, its_python, sources, patches, needs, bundled)
            notes += recipe.check(spec)
        except UnsupportedError as error:
            if name not in choice.optional or wanted or source:
                raise
            notes.append(f"{name} is left out. {error.cause} {error.advice}".rstrip())
        else:
            specs[name] = spec
    return specs, notes
