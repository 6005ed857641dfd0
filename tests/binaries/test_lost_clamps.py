import io
import re

import pytest
from elftools.elf.elffile import ELFFile

from buildkit.binaries import offload
from buildkit.binaries.verify import verify

pytestmark = pytest.mark.toolchain

KERNEL = """
extern "C" int hipLaunchKernel(const void *, struct dim3, struct dim3, void **, unsigned long, void *);
struct dim3 { unsigned x, y, z; };
__attribute__((global)) void kernel(unsigned *values, double same) {
    unsigned &a = values[__builtin_amdgcn_workitem_id_x()], b = 512;
    %s;
}
"""
SATURATING = "a = a < b ? 0 : a - b"


@pytest.mark.parametrize(
    ("statements", "flags", "severities"),
    [
        (SATURATING, (), ["error"]),
        (SATURATING, ("--offload-compress",), ["error"]),
        ("a = __builtin_clzg(__builtin_bit_cast(unsigned long, same + same), 64)", (), ["error"]),
        ("a = __builtin_ctzg(__builtin_bit_cast(unsigned long, same + same), 64)", (), ["error"]),
        ("a = b < a ? 0 : b - a", (), ["warning"]),
        ("a = a + b < a ? ~0u : a + b", (), ["warning"]),
        (f'asm("" : "+v"(b)); {SATURATING}', (), []),
        (f"b = 64; {SATURATING}", (), []),
    ],
)
def test_a_lost_clamp_fails_and_one_that_would_leave_no_sign_is_warned_of(
    workshop, statements, flags, severities
):
    library = workshop.place("libkernels.so")
    (source := library.with_name("kernel.hip")).write_text(KERNEL % statements)
    compiler = ("clang++-21", "-nogpuinc", "-nogpulib", "-O3", "-fPIC", "--offload-arch=gfx803,gfx900")
    workshop.run(*compiler, *flags, "-c", source, "-o", compiled := source.with_suffix(".o"))
    workshop.run("clang++-21", "-shared", compiled, workshop.runtime, "-o", library)
    found = [each for each in verify(library, ["gfx803,gfx900"]).findings if "clamp" in each.message]
    assert [(each.severity, each.arch) for each in found] == [(each, "gfx803") for each in severities]


# The upper half of a clamped 32-bit sum or difference, whose opcodes differ by generation.
CLAMPED = {"gfx803": rb"\xd1(?<=[\x80-\xff][\x19-\x1b]\xd1)", "gfx9": rb"\xd1(?<=\x80[\x34-\x36]\xd1)"}
COUNTERPARTS = {"gfx803": "gfx803", "gfx900": "gfx9", "gfx9-generic": "gfx9"}


@pytest.mark.slow
def test_the_toolchains_libraries_have_lost_only_the_clamps_that_we_know(root):
    """A clamp that gfx9's code has and gfx803's lacks was lost. lost_clamps.mend_rocsparse tells of these."""
    lost = {}
    for name in ("rocblas", "rocfft", "rocrand", "rocsolver", "rocsparse"):
        counts = dict.fromkeys(CLAMPED, 0)
        for code in offload.read_code(min((root.path / root.rocm.libraries[1:]).glob(f"lib{name}.so.*"))):
            if kind := COUNTERPARTS.get(str(code.target)):
                found = re.finditer(CLAMPED[kind], instructions(code.data))
                counts[kind] += sum(each.end() % 4 == 0 for each in found)
        lost[name] = counts["gfx9"] - counts["gfx803"]
    assert lost == {"rocblas": 0, "rocfft": 0, "rocrand": 0, "rocsolver": 0, "rocsparse": 8 + 12}


def instructions(code):
    text = ELFFile(io.BytesIO(code)).get_section_by_name(".text")
    return text.data() if text else b""
