"""The plan: everything that is decided before anything is downloaded."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from buildkit import paths
from buildkit.bundle.manifest import Manifest
from buildkit.cluster import address, remote_cache
from buildkit.engine import sizing
from buildkit.engine.build import Step
from buildkit.engine.package import Package
from buildkit.engine.sizing import Budget
from buildkit.engine.spec import Spec
from buildkit.errors import FetchError
from buildkit.gpus import Selection, advice, select
from buildkit.planning import existing, packages
from buildkit.planning.specs import check_patch_folders, python_suits, specify
from buildkit.recipes.bundled import BundledTorch
from buildkit.settings import Settings
from buildkit.sources.base import Fetcher, Source
from buildkit.sources.debian import Archive
from buildkit.toolchains.base import Toolchain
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

    @cached_property
    def pending(self) -> dict[str, tuple[Step, ...]]:
        """By package, as first found. A build asks again once it holds the folders."""
        return {package.spec.name: package.pending() for package in self.packages}


def fetcher_for(settings: Settings) -> Fetcher:
    cache = settings.cache_dir.absolute() if settings.cache_dir else paths.cache_dir()
    return Fetcher(cache, Archive(settings.mirror, Archive.from_environment().snapshot), settings.offline)


def _as_last_fetched(spec: Spec, fetcher: Fetcher) -> Spec:
    try:
        offline = replace(fetcher, offline=True)
        return replace(spec, sources={place: source.pin(offline) for place, source in spec.sources.items()})
    except FetchError:
        return spec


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
    check_patch_folders(settings, list(choice.known))
    fetcher = fetcher_for(settings)
    toolchain = choose_toolchain(settings.toolchain, fetcher)
    rocm = toolchain.rocm
    selection = select(settings.arch, settings.report, settings.target, rocm.targets, settings.profiles)
    wanted_python = settings.python or (bundle.python if bundle and choice.bundled_torch else None)
    python = choose_python(
        wanted_python, selection.machine, toolchain, fetcher, python_suits(settings, choice)
    )
    recipes = list(choice.recipes)
    if bundle:
        existing.check_fits(bundle, settings.out, selection.targets, python.python.version, rocm.version)
        recipes = [BundledTorch(settings.out, bundle), *recipes] if choice.bundled_torch else recipes
    specs, warnings = specify(settings, choice, recipes, (selection.targets, rocm, python.python))
    notes = [*advice(selection), *choice.notes, *warnings]
    if asked != settings:
        notes.insert(0, f"No GPU was named, so this is for those of the bundle in {settings.out}.")
    made: dict[str, Package] = {}
    for recipe in (each for each in recipes if each.name in specs):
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
