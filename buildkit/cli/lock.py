"""`buildkit lock`"""

import argparse
import tempfile
from pathlib import Path

import yaml

from buildkit.sources.debian import Archive
from buildkit.toolchains import lock, relock
from buildkit.toolchains.python import wheels


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--mirror", metavar="URL", help="Debian mirror (default: this host's)")
    parser.add_argument("--pythons", action="store_true", help="refresh the pins of other Pythons' packages")


def run(args: argparse.Namespace) -> int:
    if args.pythons:
        wheels.write_lock(yaml.safe_load(wheels.WANTED.read_text()))
        print(f"Packages pinned for Python {', '.join(wheels.load_pins())}")
        return 0
    mirror = args.mirror or Archive.from_environment().mirror_url()
    with tempfile.TemporaryDirectory(prefix="buildkit-lock-") as scratch:
        resolved = relock.resolve(yaml.safe_load(relock.WANTED.read_text()), mirror, Path(scratch))
    relock.write_lock(resolved, lock.PATH)
    print(f"{len(resolved['packages'])} packages, ROCm {resolved['rocm']}, {' '.join(resolved['targets'])}")
    return 0
