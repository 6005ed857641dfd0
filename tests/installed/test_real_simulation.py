"""A real gfx902 bundle on the simulated GPU, after install.sh.

    BUILDKIT_TEST_BUNDLE=bundle pytest tests/installed/test_real_simulation.py

It needs c++filt, the package mirrors and one small model from Hugging Face.
"""

import io
import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from buildkit.binaries import offload
from buildkit.simulator import LOG_VARIABLE, read_launches
from buildkit.wheels.manifest import Manifest
from tests.support.checkout import CHECKOUT

BUNDLE = Path(os.environ.get("BUILDKIT_TEST_BUNDLE", "")).absolute()

pytestmark = pytest.mark.skipif(
    not os.environ.get("BUILDKIT_TEST_BUNDLE"), reason="BUILDKIT_TEST_BUNDLE names no real bundle"
)


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    subprocess.run([BUNDLE / "install.sh", "--venv", folder, "--runtime-root"], check=True)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def selftest(venv):
    """Run the environment's own buildkit. Return its exit code and each check's status, or its message."""

    def run(*words, **variables):
        command = [venv / "bin/buildkit", "selftest", "--simulate", "--json", *words]
        done = subprocess.run(command, env={**os.environ, **variables}, capture_output=True, text=True)
        print(done.stderr)
        if not done.stdout:
            return done.returncode, done.stderr
        report = json.loads(done.stdout)
        assert report["simulated"] is True and report["ok"] == (done.returncode == 0)
        return done.returncode, {each["check"]: each["status"] for each in report["results"]}

    return run


@pytest.fixture
def python(venv, tmp_path):
    def run(*words):
        command = [sys.executable, "-m", "buildkit", "simulate", "--venv", venv, "--", "python", *words]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        print(done.stdout, done.stderr)
        assert done.returncode == 0
        return done.stdout + done.stderr

    return run


@contextmanager
def changed(file, offset, content):
    with file.open("r+b", buffering=0) as stream:
        original = os.pread(stream.fileno(), len(content), offset)
        os.pwrite(stream.fileno(), content, offset)
        try:
            yield
        finally:
            os.pwrite(stream.fileno(), original, offset)


def kernel_offset(library, kernel, word):
    """Find where a kernel's machine code starts in a library's file. `word` is a part of its name."""
    for code in (each for each in offload.read_code(library) if word.encode() in each.data):
        assert code.place, "compressed code cannot be changed in place"
        elf = ELFFile(io.BytesIO(code.data))
        symbols = list(elf.get_section_by_name(".dynsym").iter_symbols())
        mangled = "\n".join(each.name for each in symbols)
        names = subprocess.check_output(["c++filt"], input=mangled, text=True).split("\n")
        if kernel in names:
            return code.place + next(elf.address_offsets(symbols[names.index(kernel)]["st_value"]))
    raise LookupError(kernel)


def test_the_build_passed_its_own_check():
    assert [(each.gpu, each.result) for each in Manifest.read(BUNDLE).simulation] == [("gfx902", "passed")]


def test_every_check_of_the_bundles_packages_passes(selftest):
    optional = {name: name for name in ("bitsandbytes", "torchvision", "torchaudio")}
    optional |= {"llama-cpp-python": "llama-cpp", "buildkit-kernels": "own-kernels"}
    absent = tuple(check for name, check in optional.items() if name not in Manifest.read(BUNDLE).packages)
    code, statuses = selftest()
    assert code == 0
    assert statuses == {check: "skipped" if check.startswith(absent) else "pass" for check in statuses}


@pytest.mark.parametrize("gpus", ["gfx902,gfx1036", "gfx1036,gfx902"])
def test_a_second_gpu_does_no_harm(selftest, gpus):
    code, statuses = selftest("--arch", gpus)
    assert (code, statuses["matmul-fp32"], statuses["training"]) == (0, "pass", "pass")


def test_a_missing_override_is_caught(selftest):
    assert selftest("--only", "elementwise", BUILDKIT_NO_STARTUP="1") == (1, {"elementwise": "error"})


def test_wheels_for_another_target_are_caught(selftest):
    assert selftest("--only", "elementwise", "--arch", "gfx1030") == (1, {"elementwise": "error"})


def test_a_missing_rocblas_kernel_file_is_caught(selftest, venv):
    files = list(venv.glob("lib/*/site-packages/**/*_SS_*Ailk_Bljk*gfx900*co"))
    for file in files:
        file.rename(f"{file}.away")
    try:
        code, statuses = selftest("--only", "elementwise,matmul-fp32", BUILDKIT_NO_KERNELS="1")
    finally:
        for file in files:
            os.rename(f"{file}.away", file)
    assert (code, statuses["elementwise"]) == (1, "pass") and statuses["matmul-fp32"] in ("error", "crash")


def test_one_changed_instruction_is_caught(selftest, venv, tmp_path):
    v_fma_f32, v_max3_f32 = b"\xcb\xd1", b"\xd3\xd1"  # the upper halves of their first words
    assert selftest("--only", "elementwise", **{LOG_VARIABLE: str(tmp_path / "log")})[0] == 0
    kernel = next(each.kernel for each in read_launches(tmp_path / "log") if "Gelu" in each.kernel)
    (library,) = venv.glob("lib/*/site-packages/torch/lib/libtorch_hip.so")
    with library.open("rb") as stream:
        start = stream.seek(kernel_offset(library, kernel, "Gelu"))
        first = start + stream.read(1 << 16).index(v_fma_f32)
    with changed(library, first, v_max3_f32):
        assert selftest("--only", "elementwise") == (1, {"elementwise": "wrong"})


def test_mnist_trains(python):
    assert "accuracy" in python(CHECKOUT / "examples/mnist.py", "--smoke", "--device", "cuda")


def test_kernels_are_right_across_waves(python):
    python(CHECKOUT / "tests/installed/waves.py")


def test_linear_algebra_avoids_the_kernels_that_race(venv):
    command = [sys.executable, "-m", "buildkit", "simulate", "--strict", "--venv", venv, "--", "python"]
    assert subprocess.run([*command, CHECKOUT / "tests/installed/solvers.py"]).returncode == 0


def test_edge_cases_that_upstream_gets_wrong(python):
    python(CHECKOUT / "tests/installed/edge_cases.py")


def test_crafted_checkpoints_are_refused(python):
    python(CHECKOUT / "tests/installed/checkpoints.py")


def test_a_bad_index_is_an_error_that_explain_knows(python):
    log = python(CHECKOUT / "tests/installed/bad_indices.py")
    command = [sys.executable, "-m", "buildkit", "explain", "--arch", "gfx902"]
    assert "token id" in subprocess.check_output(command, input=log, text=True)


def test_a_language_model_gives_the_cpus_tokens(python):
    python("-m", "pip", "install", "--quiet", "--no-compile", "transformers")
    python(CHECKOUT / "tests/installed/probes.py", "same_tokens")


@pytest.mark.parametrize("probe", ["custom_operator", "exact_int_mm", "inductor_imports"])
def test_our_patches_work(python, probe):
    python(CHECKOUT / "tests/installed/probes.py", probe)
