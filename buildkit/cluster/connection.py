"""Joining a Ray cluster, or starting one, with a clear error for each way in which that fails."""

import importlib.util
import logging
import os
import secrets
import signal
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from buildkit.cluster.address import Address, parse
from buildkit.compiling.sizing import Budget
from buildkit.engine.build import Remote
from buildkit.engine.reporter import Reporter
from buildkit.errors import FetchError, HostError, InputError, UnsupportedError
from buildkit.toolchains.base import Toolchain

_TOKEN_ADVICE = (
    "Start every node with RAY_AUTH_MODE=token. Copy the head's ~/.ray/auth_token to the same place here, "
    "or name the file in RAY_AUTH_TOKEN_PATH."
)
_OBJECT_STORE_BYTES = 200 << 20  # alone, a machine passes nothing but commands through it


def _check_token() -> None:
    """Refuse a token file that cannot be read, over which Ray would abort the whole process."""
    if os.environ.get("RAY_AUTH_TOKEN", "").strip():
        return
    path = Path(os.environ.get("RAY_AUTH_TOKEN_PATH") or Path.home() / ".ray/auth_token")
    try:
        why = "" if path.read_bytes().strip() else "it is empty"
    except OSError as error:
        why = str(error.strerror).lower()
    if why:
        raise InputError(f"There is no Ray token in {path}: {why}.", _TOKEN_ADVICE)


def _check_reachable(address: Address) -> None:
    """Refuse an address that does not answer, which Ray would try for minutes."""
    try:
        socket.create_connection((address.host, address.port), timeout=10).close()
    except OSError as error:
        raise FetchError(
            f"The Ray cluster at {address} cannot be reached: {error.strerror or error}.",
            "Check the address and the firewall, and that `ray status` answers on the head.",
        ) from None


def _init(address: Address | None, **options: object) -> None:
    import ray

    terminate = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(
            address=str(address or "local"),
            # So that workers need no buildkit of their own, and never run another version of it.
            runtime_env={"py_modules": [str(Path(__file__).parents[1])], "excludes": ["__pycache__"]},
            logging_level=logging.CRITICAL,
            log_to_driver=False,
            **options,
        )
    except ray.exceptions.AuthenticationError:
        raise InputError(
            f"The Ray cluster at {address} refused the token, or runs without authentication.", _TOKEN_ADVICE
        ) from None
    except Exception as error:  # Ray raises many kinds, the bare Exception among them
        said = " ".join(str(error).split())[:400]
        if address is None:
            raise HostError(f"Ray did not start: {said}", "Build without --cluster.") from error
        raise FetchError(
            f"The Ray cluster at {address} cannot be joined: {said}",
            f"This machine must be one of its nodes (`ray start --address {address}`), "
            "with the same versions of Python and Ray.",
        ) from error
    finally:
        if terminate is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, terminate)


@contextmanager
def connect(
    address: str, toolchain: Toolchain, cache: Path, budget: Budget, reporter: Reporter
) -> Iterator[Remote]:
    """Join the cluster at HOST[:PORT], or for "local" start a private one here that has `budget`."""
    head = parse(address)
    if head and toolchain.rocm.kind != "managed":
        raise UnsupportedError(
            "A cluster needs the managed toolchain: this machine's own ROCm cannot be sent to others.",
            "Build with the managed toolchain, or without --cluster.",
        )
    if importlib.util.find_spec("ray") is None:
        raise HostError(
            "--cluster needs Ray, which is not installed.",
            "Install the extra. In buildkit's checkout: pip install '.[cluster]'",
        )
    from unittest.mock import patch  # It is slow to import, and most builds use no cluster.

    with ExitStack() as stack:
        # Ray reads these when it is imported.
        stack.enter_context(patch.dict(os.environ, RAY_AUTH_MODE="token", RAY_USAGE_STATS_ENABLED="0"))
        options: dict[str, object] = {}
        if head:
            _check_token()
            _check_reachable(head)
        else:
            os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
            # Not in TMPDIR or the cache: Ray puts sockets there, and their paths must be short.
            scratch = tempfile.TemporaryDirectory(prefix="ray-", dir="/tmp", ignore_cleanup_errors=True)
            options = {
                "num_cpus": budget.jobs,
                "num_gpus": 0,
                "include_dashboard": False,
                "object_store_memory": _OBJECT_STORE_BYTES,
                "_memory": budget.megabytes << 20,
                "_node_ip_address": "127.0.0.1",
                "_temp_dir": stack.enter_context(scratch),
            }
        import ray

        from buildkit.cluster.dispatch import UploadStore
        from buildkit.cluster.nodes import Nodes
        from buildkit.cluster.ray_compiler import RayCompiler

        stack.callback(ray.shutdown)
        _init(head, **options)
        nodes = Nodes(reporter)
        reporter.notice(nodes.describe())
        yield RayCompiler(nodes, stack.enter_context(closing(UploadStore())), cache)
