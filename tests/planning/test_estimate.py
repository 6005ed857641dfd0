import itertools
import json
import time
from dataclasses import asdict
from types import SimpleNamespace

import pytest

from buildkit.compiling import sizing, usage
from buildkit.compiling.tuning import Measured, StepCost
from buildkit.compiling.usage import Record
from buildkit.engine.recipe import Recipe
from buildkit.planning import estimate
from buildkit.recipes import RECIPES

STEPS = {"configure": StepCost(serial=20), "compile": StepCost(0, 600, 400, 10, 50)}


def cores(count):
    return sizing.size(count, 1 << 40)


def package(folder, name="a", needs=(), targets=1, done=()):
    recipe = Recipe()
    recipe.name, recipe.needs = name, needs
    return estimate.Begun(recipe, SimpleNamespace(targets=("gfx900",) * targets), folder, done)


@pytest.fixture
def known(monkeypatch):
    monkeypatch.setattr(Recipe, "measured", lambda _: Measured(steps=STEPS))


@pytest.mark.parametrize(
    ("count", "speed", "targets", "seconds"),
    [(2, 1, 1, 520), (2, 0.5, 1, 1040), (64, 1, 1, 70), (2, 1, 2, 660)],
)
def test_cores_speed_targets_and_the_longest_job(known, tmp_path, count, speed, targets, seconds):
    assert estimate.total([package(tmp_path, targets=targets)], cores(count), speed) == pytest.approx(seconds)


def test_more_jobs_than_cores_gain_nothing(known, tmp_path):
    assert estimate.total([package(tmp_path)], sizing.size(2, 1 << 40, jobs=16), 1) == 520


def test_packages_overlap_unless_one_needs_the_other(known, tmp_path):
    assert estimate.total([package(tmp_path), package(tmp_path, "b")], cores(64), 1) == 70
    assert estimate.total([package(tmp_path), package(tmp_path, "b", ("a",))], cores(64), 1) == 140
    assert estimate.total([], cores(2), 1) == 0


def test_recorded_work_is_taken_off(known, tmp_path):
    usage.record_step(tmp_path, "configure", time.time(), 0)
    with (tmp_path / usage.FILENAME).open("a") as stream:
        for code in (0, 1):
            print(json.dumps(asdict(Record("compile", "compile", "a.o", 0, 1, 400, 1, code))), file=stream)
    assert estimate.total([package(tmp_path, done=["configure"])], cores(2), 1) == 300
    usage.record_step(tmp_path, "compile", time.time(), 0)
    assert estimate.total([package(tmp_path)], cores(2), 1) == 520, "a new patch runs both steps again"


def test_a_recipe_without_measurements_uses_its_own_figure(tmp_path):
    assert estimate.total([package(tmp_path)], cores(1), 1) == pytest.approx(Recipe.cpu_seconds)


@pytest.mark.parametrize("name", ["magma", "torch"])
def test_the_long_builds_are_measured(name):
    assert RECIPES[name].measured().steps["compile"].hip > 100


@pytest.mark.slow
def test_the_probe_is_quick_and_plausible():
    start = time.process_time()
    assert 0.05 < estimate.probe_speed.__wrapped__() < 10
    assert (time.process_time() - start) / sizing.usable_cpus() < 2


def test_the_probe_is_not_misled_by_a_busy_moment(monkeypatch):
    """The clock is faked: a core half as fast as the reference, which most rounds share with a neighbour."""
    undisturbed = 2 * estimate._REFERENCE_PROBE_SECONDS
    rounds = itertools.cycle([0, 2 * undisturbed] * 5 + [0, undisturbed])
    monkeypatch.setattr(time, "thread_time", itertools.accumulate(rounds).__next__)
    monkeypatch.setattr(sizing, "usable_cpus", lambda: 1)
    assert estimate.probe_speed.__wrapped__() == pytest.approx(0.5)


@pytest.mark.parametrize(("patient", "speed"), [(False, 0.5), (True, 1.0)])
@pytest.mark.slow
def test_a_patient_probe_outlasts_a_busy_spell(monkeypatch, patient, speed):
    """The clock is faked: the reference core, at half its speed for the first two seconds."""
    now = 0.0

    def thread_time():
        nonlocal now
        now += estimate._REFERENCE_PROBE_SECONDS * (2 if now < 2 else 1)
        return now

    monkeypatch.setattr(time, "thread_time", thread_time)
    monkeypatch.setattr(time, "monotonic", lambda: now)
    monkeypatch.setattr(sizing, "usable_cpus", lambda: 1)
    assert estimate.probe_speed.__wrapped__(patient) == pytest.approx(speed)
