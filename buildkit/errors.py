"""Every fatal error, each with its exit code. The codes are a public interface: never renumber one."""

import errno


class BuildkitError(Exception):
    """A failure that the user can act on: `cause` says what is wrong and `advice` what to do next."""

    exit_code = 1

    def __init__(self, cause: str, advice: str = "") -> None:
        super().__init__(f"{cause}\n{advice}" if advice else cause)
        self.cause = cause
        self.advice = advice


class InputError(BuildkitError):
    """An option, setting or file that cannot be understood."""

    exit_code = 2


class NoGpuError(BuildkitError):
    """No AMD GPU was found, here or in the report."""

    exit_code = 3


class UnsupportedError(BuildkitError):
    """A GPU, version or pairing that cannot be served."""

    exit_code = 4


class HostError(BuildkitError):
    """This machine lacks a tool, a permission, disk or memory."""

    exit_code = 5


class FetchError(BuildkitError):
    """A download or clone failed, or gave other content than was pinned."""

    exit_code = 6


class BuildError(BuildkitError):
    """Patching, configuring, compiling or packaging failed."""

    exit_code = 7


class VerifyError(BuildkitError):
    """Binaries would not load on the GPU that they are meant for."""

    exit_code = 8


def from_os_error(error: OSError) -> HostError:
    where = f" ({error.filename})" if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return HostError(f"The disk is full{where}.", "Free some space, then run the same command again.")
    return HostError(f"{error.strerror or error}{where}.", "Check the path and its permissions, then retry.")
