"""`through_proot.py PARENT VIEW COMMAND...`: enter a root with no namespace at all. VIEW is JSON."""

import ctypes
import errno
import json
import os
import socket
import struct
import sys
import tempfile
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from buildkit.engine.entry import supervise
else:
    sys.path.insert(0, os.path.dirname(__file__))
    import supervise

_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _FILTER_MODE = 22, 38, 2
_LOAD, _IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000
_SOCKET_CALL = 41  # on x86-64


def _forbid_network() -> None:
    """In place of a network namespace: a seccomp filter that allows only Unix sockets."""
    steps = (
        (_LOAD, 0, 0, 0),  # the call's number
        (_IF_EQUAL, 0, 3, _SOCKET_CALL),
        (_LOAD, 0, 0, 16),  # its first argument
        (_IF_EQUAL, 1, 0, socket.AF_UNIX),
        (_RETURN, 0, 0, _FAIL | errno.EACCES),
        (_RETURN, 0, 0, _ALLOW),
    )
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = ctypes.create_string_buffer(struct.pack("HP", len(steps), ctypes.addressof(code)))
    supervise.prctl(_PR_SET_NO_NEW_PRIVS, 1)
    supervise.prctl(_PR_SET_SECCOMP, _FILTER_MODE, ctypes.addressof(program))


def main(parent: str, description: str, *argv: str) -> int:
    view = json.loads(description)
    with tempfile.TemporaryDirectory(prefix="buildkit-root-") as scratch:
        top = f"{scratch}/root"
        os.makedirs(f"{top}/tmp")
        words = [view["program"], "-r", top, "-w", view["cwd"], "-b", "/proc", "-b", "/dev", "-b", "/sys"]
        for name, target in view["links"].items():
            os.symlink(target, f"{top}{name}")
        # proot keeps the last of two bindings of one place, as a mount would, but warns of it.
        for number, (inside, host) in enumerate(view["binds"].items()):
            # Through a link, since proot would split the host's path at a colon.
            os.symlink(host, alias := f"{scratch}/{number}")
            os.makedirs(f"{top}{inside if os.path.isdir(host) else os.path.dirname(inside)}", exist_ok=True)
            words += ["-b", f"{alias}:{inside}"]
        _forbid_network()
        settings = [f"{name}={value}" for name, value in view["environment"].items()]
        command = [*words, "/usr/bin/env", "-i", *settings, *argv]
        return supervise.supervise(int(parent), command, {"PROOT_TMP_DIR": scratch})


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
