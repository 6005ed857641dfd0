"""Turn the finished cold build of a package into its recipe's measured.json.

python benchmarks/record_costs.py magma|torch
"""

import argparse
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path

import reference

from buildkit.engine import measured, usage
from buildkit.engine.measured import Measured, StepCost
from buildkit.engine.usage import Record


def job_costs(records: list[Record]) -> dict[str, tuple[float, int]]:
    """Failed tries are left out, as the recorded hints spare the next build those."""
    tries = defaultdict(list)
    for record in records:
        if record.kind == "compile" and not record.code:
            tries[record.name].append(record)
    return {
        name: (round(sum(each.cpu for each in its), 1), max(each.mb for each in its))
        for name, its in sorted(tries.items())
    }


def step_cost(records: list[Record], hip: Collection[str]) -> StepCost:
    costs = job_costs(records)
    on_device = [seconds for name, (seconds, _) in costs.items() if name in hip]
    on_host = [seconds for name, (seconds, _) in costs.items() if name not in hip]
    on_host += [record.cpu for record in records if record.kind == "header"]
    serial = usage.cpu_seconds(records) - sum(record.cpu for record in records if record.is_job)
    # The wrapper and the compiler cache run beside each job.
    wrapping = min(serial, reference.WRAPPER_SECONDS * len(costs))
    figures = (serial - wrapping, sum(on_host) + wrapping, sum(on_device))
    return StepCost(*(round(each, 1) for each in figures), max(on_host, default=0), max(on_device, default=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", choices=reference.BUILT)
    name = parser.parse_args().package
    package, before = reference.packages()[name], Measured.load(reference.DATA[name])
    records = reference.last_runs(usage.read(package.folder))
    with tempfile.TemporaryDirectory() as scratch, reference.reading(package, Path(scratch)) as sandbox:
        commands = reference.commands(sandbox, reference.BUILT[name])
    costs = {job: cost for job, cost in job_costs(records).items() if job in commands}
    finished = {record.step for record in records if record.kind == "step"}
    if len(costs) < len(commands) or any(step.name not in finished for step in package.steps):
        sys.exit(
            f"{package.folder} holds no finished cold build: it compiled {len(costs)} of {len(commands)}."
        )

    def hints(kind: str) -> tuple[str, ...]:
        # A build that had the hints did not have to find them again.
        found = {line["name"] for line in usage.lines(package.folder) if line["kind"] == kind}
        return tuple(sorted(found | set(getattr(before, kind))))

    hip = {job for job, command in commands.items() if reference.is_hip(command)}
    steps = {
        step.name: step_cost([record for record in records if record.step == step.name], hip)
        for step in package.steps
    }
    disk = int(subprocess.check_output(["du", "-sDB1", package.folder]).split()[0])
    found = Measured(
        name, package.spec.version, disk, steps, costs, hints("starts_group"), hints("without_header")
    )
    reference.save(reference.DATA[name] / measured.FILENAME, asdict(found), measured.FORMAT)
    print(f"{name}: {usage.cpu_seconds(records):.0f} CPU seconds, {disk / 1e9:.2f} GB, {len(costs)} jobs")


if __name__ == "__main__":
    main()
