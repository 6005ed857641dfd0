"""`buildkit lock`"""

import argparse
import tempfile
from pathlib import Path

import yaml

from buildkit.sources.debian import Archive
from buildkit.toolchains import lock, relock


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--mirror", metavar="URL", help="Debian mirror (default: this host's)")


def run(args: argparse.Namespace) -> int:
    mirror = args.mirror or Archive.from_environment().mirror_url()
    with tempfile.TemporaryDirectory(prefix="buildkit-lock-") as scratch:
        resolved = relock.resolve(yaml.safe_load(relock.WANTED.read_text()), mirror, Path(scratch))
    relock.write_lock(resolved, lock.PATH)
    print(f"{len(resolved['packages'])} packages, ROCm {resolved['rocm']}, {' '.join(resolved['targets'])}")
    return 0
