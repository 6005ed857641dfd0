import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture
def torch():
    module = pytest.importorskip("torch")
    module.set_num_threads(1)  # on busy cores, more threads only wait for each other
    return module


@pytest.fixture
def example(torch, monkeypatch, capsys, tmp_path):
    """Run an example as a script, and return what it printed."""

    def run(name, *words):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *map(str, words)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run
