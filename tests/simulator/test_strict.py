"""Strict mode finds each planted fault at every seed, and passes its sound twin."""

import math
import os
import re
from array import array

import pytest

from buildkit.simulator import REPORTS_VARIABLE, SECONDS_VARIABLE, Stop, simulation
from buildkit.text import load_yaml
from tests.simulator.planted import launch_planted

pytestmark = pytest.mark.toolchain

REPORTED = {
    "early_read": ("race", "ds_"),
    "early_write": ("race", "flat_"),
    "second_store": ("race", "flat_"),
    "two_writers": ("race", "ds_.*_b8"),
    "memory_wait": ("missing-wait", r"v_xor_b32_e32 (v\d+), \1, (?!\1\b)"),
    "scalar_wait": ("missing-wait", "s_mov_b32"),
    "lds_wait": ("missing-wait", "v_mov_b32"),
    "flat_wait": ("missing-wait", "v_mov_b32"),
    "lds_alignment": ("misaligned", "ds_read_b64"),
    "scalar_alignment": ("misaligned", "s_load_"),
    "read_past_lds": ("read-range", "ds_(read|load)_b32"),
    "write_past_lds": ("write-range", "ds_(write|store)_b32"),
    "read_past_scratch": ("read-range", "flat_load_"),
    "unallocated_register": ("register-range", "v_mov_b32_e32 v99"),
}
WRONG = ("fresh_lds", "fresh_scratch", "fresh_register", "fresh_memory", "in_step")
TWINS = [f"{name}_{twin},1,128" for name in (*WRONG, *REPORTED) for twin in ("faulty", "sound")]
OTHERS = ["note_order,1,512", "wait_for_earlier_group,40,1", "reciprocals,1,256"]
CHIPS = ("gfx803", "gfx900", "gfx1102", "gfx1010")
MORE_SEEDS = range(4, 3 + int(os.environ.get("BUILDKIT_TEST_SEEDS", "1")))
RUNS = [*zip(CHIPS, range(4), strict=True), *((chip, seed) for seed in MORE_SEEDS for chip in CHIPS)]
REPORT = re.compile(r"Kernel: (\w+)\n.*\n  Instruction at entry\+\d+: (.*)\n  Strict check: ([\w-]+)")


@pytest.fixture(scope="module")
def runs(bench):
    def run(target, seed):
        (reports := bench.folder / "reports").unlink(missing_ok=True)
        variables = {REPORTS_VARIABLE: "/build/reports", SECONDS_VARIABLE: "60"}
        outcome, left = launch_planted(bench, target, TWINS + OTHERS, strict=seed, **variables)
        outcome.lines()
        return REPORT.findall(reports.read_text()), left

    return {each: run(*each) for each in RUNS}


@pytest.mark.parametrize("run", RUNS, ids=str)
def test_each_fault_is_reported_at_its_instruction_and_no_twin_is(runs, run):
    reports, _ = runs[run]
    wanted = {f"{name}_faulty": each for name, each in REPORTED.items()}
    if run[0] in ("gfx900", "gfx1102"):  # which allow it
        del wanted["lds_alignment_faulty"]
    assert [(kernel, finding) for kernel, _, finding in reports] == [(k, v[0]) for k, v in wanted.items()]
    assert [each for each in reports if not re.match(wanted[each[0]][1], each[1])] == []


@pytest.mark.parametrize("run", RUNS, ids=str)
def test_a_kernel_that_counts_on_zeros_or_on_waves_in_step_is_wrong(runs, run):
    _, left = runs[run]
    wrong = [name for name, data in left.items() if name.startswith(WRONG) and any(data[:128])]
    assert wrong == [f"{name}_faulty" for name in WRONG]


def test_registers_lds_and_scratch_are_poisoned_without_strict_mode_too(bench):
    launches = [each for each in TWINS if each.startswith(WRONG[:3])]
    _, left = launch_planted(bench, "gfx900", launches)
    assert [name for name, data in left.items() if any(data[:128])] == [
        f"{name}_faulty" for name in WRONG[:3]
    ]


def test_the_seed_orders_the_waves(runs):
    orders = [tuple(left["note_order"][1:9]) for _, left in runs.values()]
    assert all(sorted(order) == list(range(8)) for order in orders)
    assert {order.index(0) < order.index(1) for order in orders} == {True, False}


def test_workgroups_are_shuffled_but_one_may_wait_for_an_earlier_one(bench, runs):
    for _, left in runs.values():
        assert list(left["wait_for_earlier_group"][:40]) == list(range(1, 41))
    _, left = launch_planted(bench, "gfx900", ["note_order,200,1"], strict=1)
    order = [each // 16 for each in left["note_order"][1:201]]
    assert sorted(order) == list(range(200))
    assert sum(order.index(n + 1) < order.index(n) for n in range(0, 200, 2)) > 50


def test_approximations_vary_with_the_seed_within_one_unit_in_the_last_place(runs):
    exact = [1 / n for n in range(1, 257)]
    results = [array("f", left["reciprocals"].tobytes()) for _, left in runs.values()]
    for result in results:
        assert all(abs(got - true) < math.ulp(true) * 2**29 for got, true in zip(result, exact, strict=True))
        assert sum(got != nearest for got, nearest in zip(result, array("f", exact), strict=True)) > 64
    assert len({result.tobytes() for result in results}) >= len({seed for _, seed in RUNS})


def test_a_report_ends_the_program_unless_it_is_listed_as_harmless(bench, monkeypatch, tmp_path):
    (listed := tmp_path / "harmless.yaml").write_text("- {finding: race, kernels: [early_r*, lds_wait*]}")
    monkeypatch.setattr(simulation, "HARMLESS", listed)
    launches = ["early_read_faulty,1,128", "lds_wait_faulty,1,128"]
    outcome, _ = launch_planted(bench, "gfx900", launches, strict=1)
    assert outcome.code == Stop.FAULT
    assert [(kernel, finding) for kernel, _, finding in REPORT.findall(outcome.errors)] == [
        ("lds_wait_faulty", "missing-wait")
    ]


def test_each_harmless_finding_has_a_reason():
    for entry in load_yaml(simulation.HARMLESS):
        assert entry["finding"] in {finding for finding, _ in REPORTED.values()}
        assert entry["kernels"] and entry["reason"].endswith(".")
        assert entry.keys() <= {"finding", "chips", "kernels", "reason"}
