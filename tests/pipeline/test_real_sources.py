"""The real MAGMA and PyTorch: fetched, patched, hipified, configured, and a few files of each compiled."""

import re
from dataclasses import replace

import pytest

from buildkit.engine.build import Step
from buildkit.engine.report import Reporter
from buildkit.engine.runner import Runner
from buildkit.engine.tuning import Tuning
from buildkit.paths import cache_dir
from buildkit.pipeline import inputs
from buildkit.planning.plan import make_plan
from buildkit.recipes import magma, pytorch
from buildkit.settings import Settings

pytestmark = [pytest.mark.toolchain, pytest.mark.upstream]

# A HIP file first, then host files: one alone, and one in a group.
SLICES = {
    "magma": (magma, "magmablas_hip/slacpy.hip.cpp", "src/sgetrf_gpu.cpp"),
    "torch": (pytorch, "native/hip/FillKernel.hip", "c10/core/Device.cpp", "ATen/hip/HIPContext.cpp"),
}


def test_a_slice_of_each_compiles(tmp_path, root):
    for name in ("roots", "downloads"):
        (tmp_path / name).symlink_to(cache_dir() / name)
    plan = make_plan(
        Settings(arch="gfx902", only=("torch",), python="3.13", cache_dir=tmp_path, out=tmp_path / "o")
    )
    objects = {}

    def compile_slice(build):
        recipe, *sources = SLICES[build.spec.name]
        tuning = Tuning.load(recipe.DATA)
        jobs = build.graph(recipe.BUILT, tuning).members
        owners = {edge.source: job for job, edges in jobs.items() for edge in edges}
        goals = [next(job for path, job in owners.items() if path.endswith(source)) for source in sources]
        build.ninja(recipe.BUILT, goals, tuning)
        objects[build.spec.name] = [build.host(f"{recipe.BUILT}/{goal}") for goal in goals]

    packages = [
        replace(package, steps=(*package.steps[:2], Step("compile", compile_slice)))
        for package in inputs.sources(plan, Reporter(), lambda failure: pytest.fail(str(failure)))
    ]
    assert Runner(packages, plan.budget, Reporter()).run(plan.toolchain.sandbox(tmp_path)) == []
    assert objects.keys() == SLICES.keys()
    for kernel, *host in objects.values():
        assert set(re.findall(rb"amdhsa--(gfx\w+)", kernel.read_bytes())) == {b"gfx900"}
        assert all(b"gfx900" not in path.read_bytes() for path in host)
