"""Entering a root with bubblewrap: no network, a clean environment, and the same paths on every machine."""

import os
import selectors
import shlex
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from buildkit import hosttools
from buildkit.errors import BuildError, HostError
from buildkit.redact import redact

_OWN_FOLDERS = {"proc", "dev", "sys", "tmp", "run", "build", "buildkit"}
BASE_ENVIRONMENT = {"PATH": "/usr/bin:/usr/sbin", "HOME": "/tmp", "LANG": "C.UTF-8", "TZ": "UTC"}


@dataclass(frozen=True)
class Bind:
    host: Path
    inside: str
    writable: bool = False


class CommandFailed(BuildError):
    def __init__(self, argv: Sequence[str], code: int, output: str) -> None:
        tail = "\n".join(output.splitlines()[-15:])
        super().__init__(redact(f"`{shlex.join(argv)[:200]}` ended with code {code}:\n{tail}"))
        self.output = output


@dataclass(frozen=True)
class Sandbox:
    root: Path
    binds: Sequence[Bind] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    writable_root: bool = False

    def extended(self, *binds: Bind, **environment: str) -> "Sandbox":
        return replace(self, binds=(*self.binds, *binds), environment={**self.environment, **environment})

    def command(self, argv: Sequence[str], cwd: str = "/tmp") -> list[str]:
        # The process namespace is what ends every compiler when buildkit dies, even by SIGKILL.
        words = [hosttools.require("bwrap", "to enter the toolchain"), "--die-with-parent", "--new-session"]
        words += [
            "--unshare-pid",
            "--unshare-net",
            "--unshare-ipc",
            "--unshare-uts",
            "--hostname",
            "buildkit",
        ]
        # Entry by entry, so that mount points need not exist in a root that is read-only.
        for entry in sorted(self.root.iterdir()):
            if entry.is_symlink():
                words += ["--symlink", os.readlink(entry), f"/{entry.name}"]
            elif entry.is_dir() and entry.name not in _OWN_FOLDERS:
                words += ["--bind" if self.writable_root else "--ro-bind-try", str(entry), f"/{entry.name}"]
        words += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--ro-bind-try", "/sys", "/sys"]
        for bind in self.binds:
            words += ["--bind" if bind.writable else "--ro-bind", str(bind.host), bind.inside]
        for name, value in {**BASE_ENVIRONMENT, **self.environment}.items():
            words += ["--setenv", name, value]
        return [*words, "--chdir", cwd, "--", *argv]

    def run(
        self,
        argv: Sequence[str],
        cwd: str = "/tmp",
        on_line: Callable[[str], None] = lambda _: None,
        on_tick: Callable[[], None] = lambda: None,
        wrapper: Sequence[str] = (),
    ) -> str:
        """Run to the end and return the output, errors included. `on_tick` is called about once a second."""
        lines: list[str] = []
        with subprocess.Popen(
            self.command([*wrapper, *argv], cwd),
            env={},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            assert process.stdout is not None
            try:
                for line in _lines(process.stdout.fileno(), on_tick):
                    lines.append(line)
                    on_line(line)
            except BaseException:
                process.kill()
                raise
        output = "".join(f"{line}\n" for line in lines)
        if process.returncode:
            raise CommandFailed(argv, process.returncode, output)
        return output


def check_entry() -> None:
    """Raise HostError, with the fix, if no root can be entered on this machine."""
    try:
        Sandbox(Path("/")).run(["true"])
    except CommandFailed as error:
        raise HostError(f"bubblewrap cannot start: {error.output}", "Allow user namespaces.") from error


def _lines(descriptor: int, on_tick: Callable[[], None]) -> Iterator[str]:
    pending = b""
    with selectors.DefaultSelector() as selector:
        selector.register(descriptor, selectors.EVENT_READ)
        while True:
            if selector.select(timeout=1):
                if not (block := os.read(descriptor, 1 << 16)):
                    break
                *whole, pending = (pending + block).split(b"\n")
                yield from (line.decode(errors="replace") for line in whole)
            on_tick()
    if pending:
        yield pending.decode(errors="replace")
