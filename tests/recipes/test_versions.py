import json
import re
import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version

from buildkit.cli import main
from buildkit.errors import InputError, UnsupportedError
from buildkit.recipes import RECIPES, debian_sources
from buildkit.recipes.built import BUILT, built_versions
from buildkit.recipes.releases import DEBIAN_LOCK
from buildkit.sources.archive_source import ArchiveSource
from buildkit.sources.git import GitSource
from buildkit.sources.local import LocalSource
from buildkit.text import load_data
from buildkit.toolchains.system import needs
from tests.support.remotes import commit, git, write
from tests.support.standins import spec_of

TORCH, MAGMA, BNB = (RECIPES[name] for name in ("torch", "magma", "bitsandbytes"))
FORK = "https://h.invalid/fork.git"


@pytest.mark.parametrize(
    ("wanted", "version", "ref", "pinned"),
    [
        ("2.7.0", "2.7.0", "v2.7.0", True),
        (" 2.7 ", "2.7.1", "v2.7.1", True),
        ("2.10", "2.10.0", "v2.10.0", True),
        ("2.16", "2.16.0", "v2.16.0", True),
        ("2.17", "2.17.0", "v2.17.0", False),
        ("v2.6.0", "2.6.0", "v2.6.0", True),
        ("v2.9", "2.9.1", "v2.9.1", True),
        ("v2.8.0-rc3", "2.8.0rc3", "v2.8.0-rc3", False),
        ("2.8.0rc3", "2.8.0rc3", "v2.8.0-rc3", False),
        ("release/2.9", "2.9.1", "release/2.9", False),
        ("main", "2.16.0", "main", False),
        ("fix-rocm-6.4", "2.16.0.dev0", "fix-rocm-6.4", False),
        ("2.8@mine", "2.8.0", "mine", False),
        ("12" * 20, "2.16.0.dev0", "12" * 20, True),
    ],
)
def test_a_version_or_a_ref(wanted, version, ref, pinned):
    chosen, sources = TORCH.choose(wanted, None, {})
    about = sources[""].describe()
    assert (chosen, about["ref"], bool(about["commit"])) == (version, ref, pinned)
    assert (len(sources) == 2) == (Version(version) >= Version("2.14"))


def test_the_defaults():
    assert TORCH.choose(None, None, {}) == TORCH.choose("2.6", None, {})
    assert [recipe.choose(None, None, {})[1][""].describe()["kind"] for recipe in (MAGMA, TORCH, BNB)] == [
        "debian",
        "debian",
        "git",
    ]
    assert MAGMA.check(spec_of(MAGMA)) == []
    assert TORCH.check(spec_of(TORCH, needs={"magma": spec_of(MAGMA)})) == []


def test_the_version_of_a_users_source(tmp_path):
    folder = LocalSource(write(tmp_path, {"version.txt": "2.8.0a0\n"}))
    assert TORCH.choose(None, folder, {}) == ("2.8.0a0", {"": folder})
    assert TORCH.choose("2.8", folder, {})[0] == "2.8.0"
    assert TORCH.choose(None, ArchiveSource(Path("pytorch-v2.7.1.tar.gz")), {})[0] == "2.7.1"
    assert MAGMA.choose(None, GitSource(FORK, "release/2.9.0_rocm70"), {})[0] == "2.9.0"
    with pytest.raises(InputError, match=r"but the source is 2\.8"):
        TORCH.choose("2.9", folder, {})
    with pytest.raises(InputError, match="names a git ref"):
        TORCH.choose("main", folder, {})


@pytest.mark.parametrize(
    "wanted", ["2", "2.", "2..7", "2.7.x", "2.7.1+cpu", "x@main", "2.7@", "-x", "a b", "==2.7"]
)
def test_mistakes(wanted):
    with pytest.raises(InputError):
        TORCH.choose(wanted, None, {})


@given(st.lists(st.sampled_from([*"0279.v@-/ é٣", "rc", "release/", "latest"]), max_size=8).map("".join))
def test_any_text_is_a_plan_or_a_clear_error(wanted):
    try:
        assert TORCH.check(spec_of(TORCH, wanted, targets=("gfx803", "gfx908")))
    except (InputError, UnsupportedError) as error:
        assert error.advice


@pytest.mark.parametrize(
    ("recipe", "wanted", "stack", "message"),
    [
        (TORCH, "2.5.1", {}, "older than 2.6"),
        (TORCH, "v2.4.0", {}, "older than 2.6"),
        (TORCH, "2.8", {"python": "3.14"}, "or use --torch 2.9.0"),
        (TORCH, "2.9", {"python": "3.9"}, "needs Python >=3.10"),
        (TORCH, "latest", {"python": "3.10"}, "needs Python >=3.11"),
        (TORCH, "2.10", {"version": "6.2.4"}, "ROCm 6.2 and older"),
        (TORCH, None, {"version": "7.0.2"}, "warpSize"),
        (TORCH, "2.8", {"version": "7.0.2"}, "warpSize"),
        (TORCH, "2.16", {}, "needs ROCm 7"),
        (TORCH, "main", {"targets": ("gfx803",)}, "needs ROCm 7"),
        (TORCH, "release/2.12", {"targets": ("gfx1010",)}, "layer norm"),
        (TORCH, "2.12", {"targets": ("gfx900", "gfx1010")}, "layer norm"),
        (MAGMA, None, {"version": "7.1.1"}, "--skip magma"),
        (BNB, "0.49.2", {"targets": ("gfx1030", "gfx803")}, "64"),
        (BNB, "0.43", {}, "older than 0.49"),
    ],
)
def test_known_failures_are_refused(recipe, wanted, stack, message):
    with pytest.raises(UnsupportedError, match=message):
        recipe.check(spec_of(recipe, wanted, **stack))


@pytest.mark.parametrize(("rocm", "version"), [("6.2.4", "2.9.1"), ("6.4.3", "2.15.0"), ("7.2.0", "2.16.0")])
def test_latest_is_the_newest_release_that_the_rocm_can_serve(rocm, version):
    spec = spec_of(TORCH, "latest", version=rocm)
    assert spec.sources[""] == TORCH.table.upstream(version)
    assert TORCH.check(spec)


@pytest.mark.parametrize("target", ["gfx803", "gfx900", "gfx1010"])
@pytest.mark.parametrize("rocm", ["6.2.4", "6.4.3", "7.2.0"])
def test_advice_names_only_releases_that_are_not_refused(rocm, target):
    for version, python in product(TORCH.table.listed, ["3.9", "3.13", "3.14"]):
        try:
            TORCH.check(spec_of(TORCH, version, targets=(target,), python=python, version=rocm))
        except UnsupportedError as error:
            for other in re.findall(r"--torch (latest|[\d.]*\d)", error.advice):
                its_python = python if "--python" in error.advice else "3.13"
                TORCH.check(spec_of(TORCH, other, targets=(target,), python=its_python, version=rocm))


def fork(kind, folder, version):
    """Its name suggests another version than it holds."""
    files = {"version.txt": f"{version}\n", "third_party/other/version.txt": "1.0\n"}
    if kind == "git":
        commit(folder / "fork", files)
        git(folder / "fork", "branch", "release/2.7")
        return GitSource(str(folder / "fork"), "release/2.7")
    write(folder / "fork", files)
    if kind == "folder":
        return LocalSource(folder / "fork")
    return ArchiveSource(Path(shutil.make_archive(str(folder / "pytorch-v2.7.1"), kind, folder, "fork")))


@pytest.mark.parametrize("kind", ["git", "folder", "gztar", "zip"])
def test_a_fork_gets_the_cures_and_refusals_of_the_version_in_its_source(tmp_path, kind):
    source = fork(kind, tmp_path, "2.12.0a0")
    spec = spec_of(TORCH, source=source, targets=("gfx803",))
    assert spec.version == "2.12.0a0" and TORCH.check(spec)
    assert spec.cures == spec_of(TORCH, "2.12", targets=("gfx803",)).cures
    assert {"waves-of-64-on-gfx8", "fences-in-reductions"} <= {cure.name for cure in spec.cures}
    with pytest.raises(UnsupportedError, match="layer norm"):
        TORCH.check(spec_of(TORCH, source=source, targets=("gfx1010",)))
    with pytest.raises(InputError, match=r"says 2\.13\.0, but the source is 2\.12"):
        spec_of(TORCH, "2.13", source)


def test_a_source_that_states_no_version_is_refused_like_the_newest(tmp_path):
    with pytest.raises(UnsupportedError, match="needs ROCm 7"):
        TORCH.check(spec_of(TORCH, source=LocalSource(write(tmp_path, {"README.md": ""}))))


@pytest.mark.parametrize(
    ("recipe", "wanted", "stack", "name"),
    [
        (TORCH, "2.12", {"targets": ("gfx1010",)}, "layer-norm-on-waves-of-32"),
        (TORCH, None, {"needs": {"magma": spec_of(MAGMA, "2.10")}}, "accept-magma-2-10"),
        (BNB, "0.49.2", {"targets": ("gfx803",)}, "host-waves-of-64"),
    ],
)
def test_only_a_patch_that_names_a_refusal_lifts_it(tmp_path, recipe, wanted, stack, name):
    change = "--- a/README.md\n+++ b/README.md\n@@ -1 +1 @@\n-old\n+new\n"
    write(tmp_path, {"readme.patch": f"Cures: another\n{change}", "cure.patch": f"Cures: {name}\n{change}"})
    spec = spec_of(recipe, wanted, **stack)
    forked = spec_of(recipe, spec.version, GitSource(FORK), **stack)
    for refused in (spec, forked, replace(spec, patches=(tmp_path / "readme.patch",))):
        with pytest.raises(UnsupportedError, match=f"Cures: {name}"):
            recipe.check(refused)
    assert (
        "cure.patch says that it cures" in recipe.check(replace(spec, patches=(tmp_path / "cure.patch",)))[0]
    )


@pytest.mark.parametrize(
    ("recipe", "wanted", "stack", "message"),
    [
        (MAGMA, None, {"targets": ("gfx900", "gfx908")}, "built by us, but not for gfx908."),
        (TORCH, None, {"kind": "system"}, "on system ROCm 6.4, has not been built by us"),
        (TORCH, "v2.6.0", {}, "has not been built by us"),
        (TORCH, "2.13", {}, "build it for ROCm 7.2"),
        (TORCH, "2.7.9", {}, "is not in `buildkit list`"),
        (TORCH, "mine", {"python": "3.10"}, "is not known before"),
        (TORCH, "mine", {}, "the build will be refused: From 2.16"),
        (BNB, None, {"targets": ("gfx900", "gfx906")}, "built by us, but not for gfx906."),
        (BNB, "0.49.2", {"targets": ("gfx1030",)}, "has not been built by us"),
    ],
)
def test_warnings(recipe, wanted, stack, message):
    assert message in " ".join(recipe.check(spec_of(recipe, wanted, **stack)))


def test_old_targets_never_get_kernels_that_they_lack():
    for version in TORCH.table.listed:
        flags, facts = TORCH.flags(spec_of(TORCH, version)), TORCH.table.facts(version)
        assert flags["USE_FLASH_ATTENTION"] == flags["USE_MEM_EFF_ATTENTION"] == "OFF"
        assert (flags.get("USE_ROCM_CK_GEMM") == "OFF") != any(
            "composable-kernel" in cure.name for cure in spec_of(TORCH, version).cures
        )
        assert facts["python"] and facts["backend"]
    # A new flag here would recompile everyone's default build.
    assert "flags" not in TORCH.table.facts(TORCH.default_version)


@pytest.mark.parametrize("name", ["torch", "magma", "bitsandbytes", "torchvision", "torchaudio"])
def test_the_tables_are_well_formed(name):
    """A misspelt key would make a rule hold never, and a misspelt need would go unchecked."""
    table = RECIPES[name].table
    assert {table.default, table.assume or table.default, *built_versions(name)} <= set(table.listed)
    assert all(pin is None or re.fullmatch("[0-9a-f]{40}", pin) for pin in table.commits.values())
    conditions = [*(rule.get("when", {}) for rule in table.rules), *BUILT.get(name, ())]
    assert {key for each in conditions for key in each} <= {*spec_of(MAGMA).properties, *RECIPES}
    on_request = {needs._name(need) for need in load_data(needs.TABLE)["on_request"]}
    assert {need for rule in table.rules for need in rule.get("system_needs", ())} <= on_request
    assert all({"name", "advice"} <= rule.keys() for rule in table.rules if "conflict" in rule)


def test_every_debian_source_is_pinned():
    pinned = json.loads(DEBIAN_LOCK.read_text())
    assert {name: len(files) for name, files in pinned.items()} == {
        name: 2 if entry.get("patched") else 1 for name, entry in debian_sources().items()
    }


def test_list(capsys):
    assert main(["list", "--json"]) == 0
    listing = json.loads(capsys.readouterr().out)
    gpus = {gpu["arch"]: (gpu["target"], gpu["built_here"]) for gpu in listing["gpus"]}
    assert [gpus[arch] for arch in ("gfx902", "gfx1031", "gfx908", "gfx904")] == [
        ("gfx900", True),
        ("gfx1030", True),
        ("gfx908", False),
        (None, False),
    ]
    built = {
        package["name"]: [each["version"] for each in package["versions"] if each["built_here"]]
        for package in listing["packages"]
    }
    assert list(built) == list(RECIPES)
    assert (built["torch"], built["magma"], built["bitsandbytes"]) == (["2.6.0"], ["2.9.0"], ["0.50.1"])
    assert (built["torchvision"], built["vllm"]) == (["0.21.0"], ["0.17.1"])
    assert main(["list"]) == 0
    assert re.search(r"bitsandbytes .*0\.50\.1 \(default\) +\S+ +built by us", capsys.readouterr().out)
