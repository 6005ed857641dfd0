import pytest

from buildkit.binaries.verify import verify

pytestmark = pytest.mark.toolchain

KERNEL = """
extern "C" int hipLaunchKernel(const void *, struct dim3, struct dim3, void **, unsigned long, void *);
struct dim3 { unsigned x, y, z; };
__attribute__((global)) void kernel(unsigned *values) {
    unsigned &a = values[__builtin_amdgcn_workitem_id_x()], b = 512;
    %s;
}
"""
SATURATING = "a = a < b ? 0 : a - b"


@pytest.mark.parametrize(
    ("statements", "flags", "warned"),
    [
        (SATURATING, (), True),
        (SATURATING, ("--offload-compress",), True),
        (f'asm("" : "+v"(b)); {SATURATING}', (), False),
        (f"b = 64; {SATURATING}", (), False),
        ("a -= b", (), False),
    ],
)
def test_a_subtraction_that_lost_its_clamp_is_warned_of(workshop, statements, flags, warned):
    library = workshop.place("libkernels.so")
    (source := library.with_name("kernel.hip")).write_text(KERNEL % statements)
    compiler = ("clang++-21", "-nogpuinc", "-nogpulib", "-O3", "-fPIC", "--offload-arch=gfx803,gfx900")
    workshop.run(*compiler, *flags, "-c", source, "-o", compiled := source.with_suffix(".o"))
    workshop.run("clang++-21", "-shared", compiled, workshop.runtime, "-o", library)
    found = verify(library, ["gfx803,gfx900"]).findings
    assert [(each.severity, each.arch) for each in found if "has 1 subtraction" in each.message] == (
        [("warning", "gfx803")] if warned else []
    )
