"""Assembly, from a tiny lock on loopback; and the real root's compiler."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from buildkit.errors import FetchError
from buildkit.sandbox import Bind, Sandbox
from buildkit.sources.debian import Archive
from buildkit.toolchains.lock import Lock
from buildkit.toolchains.managed import ManagedToolchain
from tests.support.fake_debian import as_ordinary_user, tiny_lock
from tests.support.kernels import targets_in
from tests.support.wheels import make_wheel


@pytest.fixture
def tiny(server, tmp_path):
    lock = Lock.from_json(tiny_lock(server.folder / "debian"))
    archive = Archive(f"{server.url}/debian", f"{server.url}/snapshot")
    return ManagedToolchain(tmp_path / "l'été: a cache", archive, lock=lock)


def test_the_overlay_covers_the_base_and_the_root_runs(tiny, server):
    assert tiny.download_bytes() == sum(path.stat().st_size for path in server.folder.rglob("*.deb"))
    shares = []
    tiny.ensure(shares.append)
    assert (
        Sandbox(tiny.path).run(["other-sh", "-c", "read -r layer </usr/share/layer; echo $layer"])
        == "overlay\n"
    )
    assert (tiny.path / "etc/calls").read_text() == "ldconfig\npython3\n"
    assert tiny.package_of("/usr/share/rocm/data").name == "rocm"
    assert (shares[-1], tiny.ready, tiny.download_bytes(), tiny.disk_bytes()) == (1.0, True, 0, 0)
    assert not [path for path in server.asked if path.startswith("/snapshot")]


def test_a_pin_that_left_the_mirror_comes_from_its_suites_snapshot(tiny, server):
    (kept := server.folder / "snapshot/20260202T000000Z/pool").mkdir(parents=True)
    (server.folder / "debian/pool/rocm_1.0+b1.deb").rename(kept / "rocm_1.0+b1.deb")
    tiny.ensure()
    assert (tiny.path / "usr/share/rocm/data").read_text() == "kernels"
    asked = list(dict.fromkeys(path for path in server.asked if "rocm" in path))
    assert asked == ["/debian/pool/rocm_1.0%2Bb1.deb", "/snapshot/20260202T000000Z/pool/rocm_1.0%2Bb1.deb"]


def test_other_content_than_the_pin_makes_no_root(tiny, server):
    (server.folder / "debian/pool/rocm_1.0+b1.deb").write_bytes(b"something else")
    with pytest.raises(FetchError, match="wrong content"):
        tiny.ensure()
    assert not tiny.path.exists()


def test_fetch_is_enough_to_assemble_offline(tiny, server):
    offline = replace(tiny, offline=True)
    with pytest.raises(FetchError, match="buildkit fetch"):
        offline.ensure()
    tiny.fetch()
    assert (tiny.ready, tiny.download_bytes()) == (False, 0)
    server.asked.clear()
    (tiny.path.with_suffix(".part") / "left by a killed run").mkdir(parents=True)
    offline.ensure()
    assert not (offline.path / "left by a killed run").exists()
    assert (offline.ready, server.asked) == (True, [])


def test_the_identity_follows_the_content_and_not_the_place(tiny, tmp_path):
    assert replace(tiny, cache=tmp_path, archive=Archive()).identity == tiny.identity
    assert replace(tiny, lock=replace(tiny.lock, packages=tiny.lock.packages[:1])).identity != tiny.identity


def test_an_ordinary_user_assembles_a_root(server, tmp_path):
    script = """import json, os, pathlib, sys
from buildkit.toolchains.managed import Archive, Lock, ManagedToolchain
lock = Lock.from_json(json.loads(sys.argv[1]))
root = ManagedToolchain(pathlib.Path(sys.argv[3]), Archive(sys.argv[2], "off"), lock=lock)
root.ensure()
print(os.geteuid() != 0, *(root.path / "etc/calls").read_text().split())"""
    (home := tmp_path / "home").mkdir()
    argv = [sys.executable, "-c", script, json.dumps(tiny_lock(server.folder)), server.url, str(home)]
    assert subprocess.check_output(as_ordinary_user(argv, home), text=True) == "True ldconfig python3\n"


@pytest.mark.toolchain
def test_an_ordinary_user_compiles_hip_for_the_four_old_families(root, tmp_path):
    script = """import os, pathlib, sys
from buildkit.toolchains.managed import ManagedToolchain
from tests.support.kernels import compile_kernel
assert os.geteuid()
toolchain, home = ManagedToolchain(pathlib.Path(sys.argv[1])), pathlib.Path(sys.argv[2])
compile_kernel(toolchain, home, tuple(sys.argv[3:]))"""
    (home := tmp_path / "home").mkdir()
    (home / "roots").symlink_to(root.path.resolve().parent)
    targets = ["gfx803", "gfx900", "gfx1010", "gfx1030"]
    argv = [sys.executable, "-c", script, str(home), str(home), *targets]
    subprocess.run(as_ordinary_user(argv, home, root.path.resolve().parent), check=True)
    assert targets_in(home / "project/out/libkernel.so") == set(targets)


@pytest.mark.toolchain
def test_pip_installs_a_wheel_in_the_sandbox(root, tmp_path):
    wheel = make_wheel(tmp_path / "wheels", "six", {"six.py": "print(6)"}, tag="py3-none-any")
    sandbox = root.sandbox(tmp_path / "cache").extended(Bind(wheel.parent, "/build"))
    script = (
        "python3 -m pip install -q --no-index -f /build --target . six && python3 -c 'import requests, six'"
    )
    assert sandbox.run(["sh", "-c", script]).splitlines()[-1] == "6"


@pytest.mark.toolchain
def test_newer_pytorch_finds_and_loads_rocm_smi(root, tmp_path):
    project = """cmake_minimum_required(VERSION 3.25)
project(uses_smi CXX)
find_package(rocm_smi REQUIRED)
add_executable(status status.cpp)
target_link_libraries(status rocm_smi64)"""
    source = """#include <cstdio>
#include <rocm_smi/rocm_smi.h>
int main() { const char *text; rsmi_status_string(RSMI_STATUS_SUCCESS, &text); puts(text); }"""
    (tmp_path / "CMakeLists.txt").write_text(project)
    (tmp_path / "status.cpp").write_text(source)
    sandbox = root.sandbox(tmp_path / "cache").extended(Bind(tmp_path, "/build", writable=True))
    output = sandbox.run(["sh", "-c", "cmake -B out && cmake --build out && out/status"], "/build")
    assert output.splitlines()[-1].startswith("RSMI_STATUS_SUCCESS")
