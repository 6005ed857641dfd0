"""Trying each way in, best first, and turning a view of a root into the command that enters it."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from buildkit import hosttools
from buildkit.engine.entry.blocked import refusal

_HERE = Path(__file__).parent
_OLDEST_PROOT = (5, 4)  # earlier ones miss system calls that the root's glibc makes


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

    def command(self, view: View, argv: Sequence[str]) -> list[str]:
        binds: dict[str, str] = {}
        for inside, host, _ in view.binds:
            binds = {place: path for place, path in binds.items() if not Path(place).is_relative_to(inside)}
            binds[inside] = str(host.absolute())
        described = {**vars(view), "binds": binds, "program": self.program}
        return [*_script("through_proot.py"), json.dumps(described), *argv]

    supervised = command


Route = Bubblewrap | Proot


def _output(argv: Sequence[str]) -> tuple[int, str]:
    try:
        done = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", check=False
        )
    except OSError as error:
        return 1, f"{argv[0]}: {error.strerror}"
    return done.returncode, (done.stdout + done.stderr).strip()


def _recent(proot: str) -> bool:
    found = re.search(r"(\d+)\.(\d+)\.\d", _output([proot, "--version"])[1])
    return found is not None and (int(found[1]), int(found[2])) >= _OLDEST_PROOT


@cache
def working_route() -> Route:
    """Raise HostError, with the fix, if there is none."""
    tops = [path for name in ("usr", "bin", "lib", "lib64", "nix") if (path := Path("/", name)).exists()]
    view = View({}, [(str(path), path, False) for path in tops], {"PATH": "/usr/bin:/bin"}, "/tmp")
    said = []
    for program in hosttools.find_all("bwrap"):
        for user_namespace, own_proc in ((False, True), (True, True), (False, False), (True, False)):
            route = Bubblewrap(program, user_namespace, own_proc)
            code, output = _output(route.command(view, ["/bin/sh", "-c", ":"]))
            if not code:
                return route
            said.append(output or f"{program} ended with code {code}")
    for proot in map(Proot, filter(_recent, hosttools.find_all("proot"))):
        if not _output(proot.command(view, ["/bin/sh", "-c", ":"]))[0]:
            return proot
    raise refusal(said[0] if said else None)
