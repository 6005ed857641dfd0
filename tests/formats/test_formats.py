"""What users stored in each format must open whole in every later release."""

import json
from dataclasses import asdict
from pathlib import Path

from buildkit import settings
from buildkit.bundle.manifest import Manifest
from buildkit.engine.state import State
from buildkit.gpus import select
from buildkit.recipes.extension import load_recipe

FIRST = Path(__file__).with_name("1")


def stored(name):
    return json.loads((FIRST / name).read_text())


def test_manifest():
    read = json.loads(json.dumps(asdict(Manifest.read(FIRST))))
    assert all(read[key] == value for key, value in stored("manifest.json").items() if key != "format")


def test_machine_report():
    (gpu,) = select(report=FIRST / "machine.json").to_json()["gpus"]
    assert all(
        gpu[key] == value for key, value in stored("machine.json")["gpus"][0].items() if key != "reason"
    )


def test_settings():
    found = settings.load({}, {}, FIRST / "buildkit.yaml")
    assert (found.report, found.python, found.memory) == (FIRST / "laptop.json", "3.11", 12 << 30)
    assert (found.extras, found.patches) == (("torchaudio",), (FIRST / "my-patches",))
    assert found.source["bitsandbytes"].path == FIRST / "bitsandbytes"


def test_build_state():
    assert all(State(FIRST).finished(*step) for step in stored("state.json")["steps"].items())


def test_recipe():
    recipe = load_recipe(FIRST / "recipe.yaml")
    assert (recipe.name, recipe.default_version, recipe.needs) == ("leaky-add", "1.0.0", ("torch",))
