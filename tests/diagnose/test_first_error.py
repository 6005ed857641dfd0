"""The logs come from the real compiler, linker, CMake and Python."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buildkit.diagnose.first_error import first_error

NOISE = """\
-- Performing Test HAS_WERROR - Failed
-- Could NOT find MKL (missing: error: none)
[1/9] Building CXX object error.cpp.o
a.cpp:3:9: warning: 'std::runtime_error: x' is odd [-Werror=none]
    3 |   puts("b.cpp:1:2: error: not one");
"""
ECHO = "FAILED: a.o\n"
END = "ninja: build stopped: subcommand failed.\n"


def output_of(folder, *argv):
    env = {**os.environ, "LC_ALL": "C"}
    done = subprocess.run(
        argv, cwd=folder, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert done.returncode != 0
    return done.stdout


def test_compiler_error_is_found_between_warnings_and_echoes(tmp_path):
    (tmp_path / "a.c").write_text("#warning first\nint main(void) { return missing; }\n")
    error = first_error(NOISE + ECHO + output_of(tmp_path, "cc", "-c", "a.c") + END)
    assert "a.c:2:25: error:" in error
    assert "return missing;" in error
    assert "warning" not in error
    assert "ninja" not in error


def test_linker_error_names_the_symbol(tmp_path):
    (tmp_path / "a.c").write_text("int absent(void); int main(void) { return absent(); }\n")
    error = first_error(ECHO + output_of(tmp_path, "cc", "a.c") + END)
    assert "absent" in error
    assert "returned 1" not in error


def test_cmake_error_keeps_its_message(tmp_path):
    (tmp_path / "a.cmake").write_text('message(WARNING "mild")\nmessage(FATAL_ERROR "no such luck")\n')
    error = first_error(output_of(tmp_path, Path(sys.executable).with_name("cmake"), "-P", "a.cmake"))
    assert error.startswith("CMake Error at a.cmake:2")
    assert "no such luck" in error


@pytest.mark.parametrize("indent", ["", "      "])
def test_long_traceback_ends_with_the_exception_also_inside_pips_output(tmp_path, indent):
    (tmp_path / "a.py").write_text("def f(n):\n    return f(n - 1) if n else {}['key']\nf(30)\n")
    lines = output_of(tmp_path, sys.executable, "a.py").splitlines(keepends=True)
    error = first_error("error: subprocess-exited-with-error\n" + "".join(indent + x for x in lines) + END)
    assert error.endswith("KeyError: 'key'")
    assert len(error.splitlines()) <= 8


@pytest.mark.parametrize(
    "line",
    [
        "ld.lld: error: undefined symbol: magma_init",
        "clang++-21: error: unable to execute command: Killed",
        "ninja: error: 'a.h', needed by 'a.o', missing and no known rule to make it",
        "/bin/sh: 1: flatc: not found",
        "/usr/bin/ld: cannot find -lamdhip64",
        "ImportError: libomp.so: cannot open shared object file",
        "a.hip(12): error: identifier is undefined",
    ],
)
def test_other_tools(line):
    assert first_error(f"{NOISE}{ECHO}{line}\n{END}") == line


def test_a_good_log_has_no_error():
    assert first_error(NOISE) is None


def test_an_echo_is_better_than_nothing():
    assert first_error(NOISE + ECHO + "./generate a.o\n" + END) == "FAILED: a.o\n./generate a.o"


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text(), st.integers(0, 5000))
def test_what_is_shown_is_short_and_printable(text, width):
    error = first_error(f"a.c:1:1: error: {'x' * width}{text}")
    assert error.startswith("a.c:1:1: error:")
    assert all(len(line) <= 300 and line.isprintable() for line in error.split("\n"))
