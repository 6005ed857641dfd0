"""Running a project's own build, in a new copy of its source."""

import json
import posixpath
import re
import shutil
import sys
from pathlib import Path

from buildkit.engine.build import SOURCE, TOP, Build
from buildkit.engine.sandbox import CommandFailed
from buildkit.errors import BuildError
from buildkit.files import remove_tree
from buildkit.recipes.extension import tools
from buildkit.recipes.extension.method import REQUIREMENTS, TREE, Method, filled

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_DIST = f"{TOP}/dist"
_NINJA_STATUS = re.compile(r"\[(\d+)/([1-9]\d*)\] ")
_ADVICE = {
    r"ModuleNotFoundError: No module named '([\w.]+)'": (
        "Add the wheel that holds {} to the recipe's `build_requires`."
    ),
    r"name resolution|resolve host|Network is unreachable": (
        "Builds have no network. Add what it downloads to the recipe's `extra_sources`, or switch that off."
    ),
}


def _backend(project: Path, name: str) -> dict[str, object]:
    file = project / "pyproject.toml"
    if not (file.is_file() or (project / "setup.py").is_file()):
        raise BuildError(
            f"The source of {name} has neither pyproject.toml nor setup.py.",
            "If the project is in a subfolder, name that in the recipe's `directory`.",
        )
    try:
        table = tomllib.loads(file.read_text("utf-8")).get("build-system", {}) if file.is_file() else {}
        return {
            "backend": table.get("build-backend", "setuptools.build_meta:__legacy__"),
            "path": table.get("backend-path", []),
        }
    except (ValueError, AttributeError) as error:
        raise BuildError(f"The pyproject.toml of {name} cannot be read: {error}.", "Correct it.") from error


def _to_hipify(tree: Path, patterns: tuple[str, ...]) -> list[str]:
    names: set[str] = set()
    for pattern in patterns:
        if not (found := [path for path in tree.glob(pattern) if path.is_file()]):
            raise BuildError(
                f"No file matches {pattern!r}, which the recipe lists under `hipify`.",
                "Patterns start at the top of the source.",
            )
        names.update(str(path.relative_to(tree)) for path in found)
    return sorted(names)


def _explained(failure: CommandFailed) -> BuildError:
    for pattern, advice in _ADVICE.items():
        if match := re.search(pattern, "\n".join(failure.output.splitlines()[-40:])):
            return BuildError(failure.cause, advice.format(*match.groups()))
    return failure


def build_wheel(build: Build, method: Method) -> Path:
    """The wheel as the project made it."""
    tree, dist, cwd = build.host(TREE), build.host(_DIST), posixpath.join(TREE, method.directory)
    for folder in (tree, dist):
        remove_tree(folder)
    dist.mkdir()
    # Without the time stamps: some archives have dates before 1980, which a wheel cannot hold.
    ignore = shutil.ignore_patterns(REQUIREMENTS)
    shutil.copytree(build.host(SOURCE), tree, symlinks=True, ignore=ignore, copy_function=shutil.copy)
    order = _backend(build.host(cwd), build.spec.name)
    order |= {"out": _DIST, "config_settings": filled(method.config_settings, build.spec)}
    tools.install(build, method)
    environment = tools.environment(build, method)

    def advance(line: str) -> None:
        if status := _NINJA_STATUS.match(line):
            build.reporter.progress(build.task, int(status[1]) / int(status[2]), f"{status[1]}/{status[2]}")

    try:
        if files := _to_hipify(tree, method.hipify):
            build.run([build.python, f"{tools.TOOLS}/hipify_in_place.py", *files], TREE, environment)
        build.run([build.python, f"{tools.TOOLS}/backend.py", json.dumps(order)], cwd, environment, advance)
    except CommandFailed as failure:
        raise _explained(failure) from None
    finally:
        remove_tree(build.host(tools.HEADERS))  # hundreds of megabytes, and stale in the next copy
    if len(wheels := list(dist.glob("*.whl"))) != 1:
        raise BuildError(f"The build of {build.spec.name} made {len(wheels)} wheels.", "It must make one.")
    return wheels[0]
