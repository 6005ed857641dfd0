"""`buildkit selftest`: computes on each GPU and compares with the CPU."""

import argparse
import json
import sys
from typing import Any

from buildkit.diagnose.python import find_python
from buildkit.diagnose.selftest import report
from buildkit.diagnose.selftest.run import (
    CHECKS,
    DEFAULT_TIMEOUT,
    choose_checks,
    choose_devices,
    describe,
    parse_device,
    run_checks,
)
from buildkit.errors import InputError

_LONGEST_TIMEOUT = 86_400


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split() or [text]


def configure(parser: argparse.ArgumentParser) -> None:
    lists: dict[str, Any] = {"type": _words, "action": "extend", "default": []}
    parser.add_argument("--device", help="cpu, or GPU numbers (default: every GPU)", **lists)
    parser.add_argument("--only", metavar="CHECK", help=f"some of: {', '.join(CHECKS)}", **lists)
    parser.add_argument(
        "--timeout",
        type=float,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="time limit of each check (default: %(default)g)",
    )
    parser.add_argument(
        "--python", metavar="PATH", help="the Python or venv to test (default: the active one)"
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON")


def run(args: argparse.Namespace) -> int:
    if not 0 < args.timeout <= _LONGEST_TIMEOUT:
        raise InputError(
            f"--timeout is {args.timeout:g}.", f"Give seconds above 0, up to {_LONGEST_TIMEOUT}."
        )
    checks = choose_checks(args.only)
    asked = [parse_device(word) for word in args.device]
    python = find_python(args.python)
    system = describe(python, args.timeout, gpus=set(asked) != {"cpu"})
    devices = choose_devices(asked, system)

    # Rows appear as they end, so the last one shows how far it got if the machine freezes.
    progress = sys.stderr if args.json else sys.stdout
    print(report.header(system), file=progress)
    results = []
    for device in devices:
        print(report.table_head(system, device), file=progress, flush=True)
        for result in run_checks(python, device, checks, args.timeout):
            print(report.row(result), file=progress, flush=True)
            results.append(result)
    print(
        json.dumps(report.as_json(system, results), indent=2) if args.json else report.footer(system, results)
    )
    return 0 if report.passed(results) else 1
