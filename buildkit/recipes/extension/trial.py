"""Checking the wheel that came out. A project that finds no GPU or library tends to carry on without it."""

from pathlib import Path

from buildkit.binaries.image import is_host_code
from buildkit.binaries.library import Library, read_library
from buildkit.binaries.targets import TargetId
from buildkit.engine.build import SOURCE, TOP, Build
from buildkit.engine.sandbox import CommandFailed
from buildkit.errors import BuildError
from buildkit.files import remove_tree, write_text
from buildkit.recipes.extension import site, tools
from buildkit.recipes.extension.method import REQUIREMENTS, Method, requirement_folders

_TRIAL = f"{TOP}/trial"


def gpu_targets(folder: Path) -> set[TargetId]:
    found: set[TargetId] = set()
    for path in (path for path in folder.rglob("*") if path.is_file()):
        with path.open("rb") as stream:
            head = stream.read(20)
        if is_host_code(head) and isinstance(library := read_library(path), Library):
            found.update(*library.bundles)
    return found


def _has_kernels(project: Path) -> bool:
    return any(
        path.suffix in (".cu", ".hip") and REQUIREMENTS not in path.parts for path in project.rglob("*")
    )


def _check_gpu_code(build: Build, method: Method) -> None:
    project = build.host(SOURCE) / method.directory
    if not (_has_kernels(project) if method.gpu_code is None else method.gpu_code):
        return
    held = gpu_targets(build.host(_TRIAL))
    lacking = [name for name in build.spec.targets if not any(t.runs_on(TargetId.parse(name)) for t in held)]
    if lacking:
        raise BuildError(
            f"{build.spec.name} was built, but without GPU code for {', '.join(lacking)}.",
            "Its build may look for a GPU, for CUDA_HOME, or have its own list of targets: set its switch in "
            "the recipe's `environment`, or patch it. If none is expected, write `gpu_code: false`.",
        )


def check(build: Build, method: Method, wheel: Path) -> None:
    remove_tree(build.host(_TRIAL))
    try:
        site.unpack(wheel, build.host(_TRIAL))
        _check_gpu_code(build, method)
        if method.check:
            write_text(build.host(f"{_TRIAL}/buildkit-check.py"), method.check)
            environment = tools.importing(build, *requirement_folders(build.spec))
            # A bundle's torch has its own renamed OpenMP, and this wheel is not yet relinked to it.
            environment["KMP_DUPLICATE_LIB_OK"] = "TRUE"
            build.run([build.python, f"{_TRIAL}/buildkit-check.py"], _TRIAL, environment)
    except CommandFailed as failure:
        raise BuildError(
            f"{build.spec.name} was built, but fails its recipe's check. {failure.cause}",
            "The check runs on the CPU, and can import only torch, `needs` and `build_requires`.",
        ) from None
    finally:
        remove_tree(build.host(_TRIAL))
