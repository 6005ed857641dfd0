"""Trying each way in, best first, and turning a view of a root into the command that enters it."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

from buildkit import hosttools
from buildkit.engine.entry.blocked import refusal

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class View:
    """What a command sees. Paths inside come first."""

    links: dict[str, str]
    binds: Sequence[tuple[str, Path, bool]]  # with whether it may be written; a later one covers an earlier
    environment: dict[str, str]
    cwd: str


def _script(name: str) -> list[str]:
    return [sys.executable, "-I", "-S", str(_HERE / name), str(os.getpid())]


@dataclass(frozen=True)
class Bubblewrap:
    program: str
    user_namespace: bool = False  # it makes one unasked, unless it is root or setuid
    own_proc: bool = True  # a container that masks parts of /proc forbids a fresh one

    def command(self, view: View, argv: Sequence[str]) -> list[str]:
        words = [
            self.program,
            "--die-with-parent",
            "--new-session",
            *["--unshare-user"] * self.user_namespace,
        ]
        words += [
            "--unshare-pid",
            "--unshare-net",
            "--unshare-ipc",
            "--unshare-uts",
            "--hostname",
            "buildkit",
        ]
        words += ["--proc", "/proc"] if self.own_proc else ["--bind", "/proc", "/proc"]
        words += ["--dev", "/dev", "--tmpfs", "/tmp", "--ro-bind-try", "/sys", "/sys"]
        for name, target in view.links.items():
            words += ["--symlink", target, name]
        for inside, host, writable in view.binds:
            words += ["--bind" if writable else "--ro-bind", str(host), inside]
        for name, value in view.environment.items():
            words += ["--setenv", name, value]
        return [*words, "--chdir", view.cwd, "--", *argv]

    def supervised(self, view: View, argv: Sequence[str]) -> list[str]:
        return [*_script("supervise.py"), *self.command(view, argv)]


@dataclass(frozen=True)
class Proot:
    """It rewrites the paths of system calls through ptrace: slower, and nothing is read-only."""

    program: str
    accelerated: bool = True  # by seccomp, which some of its releases get wrong on some kernels

    def command(self, view: View, argv: Sequence[str]) -> list[str]:
        binds: dict[str, str] = {}
        for inside, host, _ in view.binds:
            binds = {place: path for place, path in binds.items() if not Path(place).is_relative_to(inside)}
            binds[inside] = str(host.absolute())
        described = {**vars(view), "binds": binds, **vars(self)}
        return [*_script("through_proot.py"), json.dumps(described), *argv]

    supervised = command


Route = Bubblewrap | Proot


def _complaint(route: Route) -> str | None:
    """None if it works. A proot that does not suit the kernel can run commands and translate nothing."""
    tops = [path for name in ("usr", "bin", "lib", "lib64", "nix") if (path := Path("/", name)).exists()]
    binds = [*((str(path), path, False) for path in tops), ("/buildkit/trial", Path("/usr"), False)]
    view = View({}, binds, {"PATH": "/usr/bin:/bin"}, "/buildkit/trial")
    argv = route.command(
        view, ["/bin/sh", "-c", "test -r /buildkit/trial/bin && bin/env /buildkit/trial/bin/env"]
    )
    try:
        done = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", check=False
        )
    except OSError as error:
        return f"{route.program}: {error.strerror}"
    return (
        (done.stderr.strip() or f"{route.program} ended with code {done.returncode}")
        if done.returncode
        else None
    )


def _routes() -> Iterator[Route]:
    for program in hosttools.find_all("bwrap"):
        for own_proc, user_namespace in product((True, False), (False, True)):
            yield Bubblewrap(program, user_namespace, own_proc)
    for program, accelerated in product(hosttools.find_all("proot"), (True, False)):
        yield Proot(program, accelerated)


@cache
def working_route() -> Route:
    """Raise HostError, with the fix, if there is none."""
    said = None
    for route in _routes():
        if (complaint := _complaint(route)) is None:
            return route
        if isinstance(route, Bubblewrap):
            said = said or complaint
    raise refusal(said)
