"""The plan: everything that is decided before anything is downloaded."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from buildkit import paths
from buildkit.bundle.manifest import Manifest
from buildkit.cluster import address, remote_cache
from buildkit.engine import sizing
from buildkit.engine.package import Package
from buildkit.engine.recipe import Recipe
from buildkit.engine.sizing import Budget
from buildkit.engine.spec import Python, Spec
from buildkit.errors import FetchError, InputError
from buildkit.gpus import Selection, advice, select
from buildkit.planning import existing, packages
from buildkit.recipes.bundled import BundledTorch
from buildkit.recipes.pytorch import PyTorch
from buildkit.settings import Settings
from buildkit.sources import patching
from buildkit.sources.base import Fetcher, Source
from buildkit.sources.debian import Archive
from buildkit.sources.typed import parse_source
from buildkit.toolchains.base import Rocm, Toolchain
from buildkit.toolchains.choose import choose_toolchain
from buildkit.toolchains.pythons import PythonChoice, choose_python


@dataclass(frozen=True)
class Plan:
    settings: Settings
    fetcher: Fetcher
    selection: Selection
    toolchain: Toolchain
    python: PythonChoice
    packages: tuple[Package, ...]  # each after what it needs, with its sources as last fetched
    sources: dict[str, dict[str, Source]]  # by package, as asked for: a branch may have moved since
    budget: Budget
    notes: tuple[str, ...]

    @property
    def out(self) -> Path:
        return self.settings.out


def fetcher_for(settings: Settings) -> Fetcher:
    cache = settings.cache_dir.absolute() if settings.cache_dir else paths.cache_dir()
    return Fetcher(cache, Archive(settings.mirror, Archive.from_environment().snapshot), settings.offline)


def _check_patch_folders(settings: Settings, known: list[str]) -> None:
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


def _specs(
    settings: Settings,
    choice: packages.Choice,
    recipes: list[Recipe],
    base: tuple[tuple[str, ...], Rocm, Python],
) -> dict[str, Spec]:
    targets, rocm, python = base
    specs: dict[str, Spec] = {}
    for recipe in recipes:
        name, bundled = recipe.name, isinstance(recipe, BundledTorch)
        needs = {other: specs[other] for other in (*recipe.needs, *recipe.uses) if other in specs}
        source = None if bundled else _given_source(settings, choice, name)
        version, sources = recipe.choose(None if bundled else settings.versions.get(name), source, needs)
        users = () if bundled else patching.users(name, version, settings.patches)
        patches = (*recipe.patches(version, sources), *(patch.absolute() for patch in users))
        its_python = python if recipe.per_python else None
        specs[name] = Spec(name, version, targets, rocm, its_python, sources, patches, needs, bundled)
    return specs


def _as_last_fetched(spec: Spec, fetcher: Fetcher) -> Spec:
    try:
        offline = replace(fetcher, offline=True)
        return replace(spec, sources={place: source.pin(offline) for place, source in spec.sources.items()})
    except FetchError:
        return spec


def _python_suits(settings: Settings, choice: packages.Choice) -> Callable[[str], bool]:
    """Whether the chosen PyTorch supports a Python."""
    torch = next((recipe for recipe in choice.recipes if isinstance(recipe, PyTorch)), None)
    if torch is None:
        return lambda _: True
    version, _ = torch.choose(settings.torch, _given_source(settings, choice, torch.name), {})
    return partial(torch.supports_python, version)


def _has_torch(bundle: Manifest | None) -> bool:
    return bundle is not None and any(wheel.name == "torch" for wheel in bundle.wheels)


def make_plan(settings: Settings) -> Plan:
    if settings.cluster:
        address.parse(settings.cluster)
    if settings.cache:
        remote_cache.parse(settings.cache, os.environ)
    bundle = existing.read(settings.out)
    asked, settings = settings, existing.inherit(settings, bundle)
    choice = packages.choose(settings, _has_torch(bundle))
    _check_patch_folders(settings, list(choice.known))
    fetcher = fetcher_for(settings)
    toolchain = choose_toolchain(settings.toolchain, fetcher)
    rocm = toolchain.rocm
    selection = select(settings.arch, settings.report, settings.target, rocm.targets, settings.profiles)
    wanted_python = settings.python or (bundle.python if bundle and choice.bundled_torch else None)
    python = choose_python(
        wanted_python, selection.machine, toolchain, fetcher, _python_suits(settings, choice)
    )
    recipes = list(choice.recipes)
    if bundle:
        existing.check_fits(bundle, settings.out, selection.targets, python.python.version, rocm.version)
        recipes = [BundledTorch(settings.out, bundle), *recipes] if choice.bundled_torch else recipes
    specs = _specs(settings, choice, recipes, (selection.targets, rocm, python.python))
    notes = [*advice(selection), *choice.notes]
    if asked != settings:
        notes.insert(0, f"No GPU was named, so this is for those of the bundle in {settings.out}.")
    made: dict[str, Package] = {}
    for recipe in recipes:
        notes += recipe.check(specs[recipe.name])
        made[recipe.name] = Package.of(recipe, _as_last_fetched(specs[recipe.name], fetcher), fetcher, made)
    toolchain.check(specs.values())
    cpus, memory = settings.cpus or sizing.usable_cpus(), settings.memory or sizing.usable_memory()
    budget = sizing.size(cpus, memory, settings.jobs)
    return Plan(
        settings=settings,
        fetcher=fetcher,
        selection=selection,
        toolchain=toolchain,
        python=python,
        packages=tuple(made.values()),
        sources={name: spec.sources for name, spec in specs.items()},
        budget=budget,
        notes=tuple(dict.fromkeys(notes)),
    )
