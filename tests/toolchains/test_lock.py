import re

import pytest
import yaml

from buildkit.gpus.targets import MANAGED_TARGETS
from buildkit.toolchains import managed, relock
from buildkit.toolchains.lock import load_lock
from buildkit.toolchains.system.layout import at

WANTED = yaml.safe_load(relock.WANTED.read_text())


def test_the_lock_is_that_of_packages_yaml():
    lock = load_lock()
    suites = {package.name: package.suite for package in lock.packages}
    assert {name for name in suites if suites[name] == lock.overlay_suite} == set(
        WANTED["overlay"]["packages"]
    )
    assert set(WANTED["base"]["packages"]) <= set(suites)
    assert (lock.links, set(lock.sources)) == (WANTED["links"], set(WANTED["sources"]))


def test_every_file_is_pinned_and_has_a_snapshot():
    lock = load_lock()
    for file in [*(package.file for package in lock.packages), *sum(lock.sources.values(), ())]:
        assert re.fullmatch(
            r"[0-9a-f]{64} \d{8}T\d{6}Z pool/\S+", f"{file.sha256} {file.snapshot} {file.path}"
        )


def test_constants_agree_with_the_lock():
    assert set(load_lock().targets) == MANAGED_TARGETS
    assert load_lock().package("python3").version.startswith(f"{managed.PYTHON}.")


@pytest.mark.toolchain
def test_the_root_has_what_the_lock_promises(root):
    assert [name for name in root.lock.links if not (root.path / name).exists()] == []
    assert at(root.path / "usr", root.path).targets == root.lock.targets
    assert root.package_of("/usr/lib/x86_64-linux-gnu/librocblas.so").name == "librocblas4"
