"""PyTorch."""

from functools import partial
from pathlib import Path

from buildkit.engine.build import SOURCE, Build, Step, dependency
from buildkit.engine.recipe import Recipe
from buildkit.engine.spec import Spec
from buildkit.engine.speedup import OBJECTS
from buildkit.engine.tuning import Tuning
from buildkit.sources import patching
from buildkit.sources.base import Source
from buildkit.sources.debian_source import DebianSource
from buildkit.toolchains.lock import load_lock

DATA = Path(__file__).with_name("data") / "pytorch"
BUILT = f"{SOURCE}/build"  # where setup.py looks
MAGMA = f"{dependency('magma')}/out"

_SYSTEM_PACKAGE_PATCHES = (
    "2000-version.patch",
    "2060-fix-wrong-shebang.patch",
    "2080-fix-aten-config-cmake-path.patch",
    "2310-disable-non-portable-flags.patch",
)
_ON = ("BUILD_PYTHON", "USE_ROCM", "USE_OPENMP", "USE_NUMPY", "USE_DISTRIBUTED", "USE_GLOO", "USE_TENSORPIPE")
_OFF = (
    *("BUILD_TEST", "USE_CUDA", "USE_XPU", "USE_MPI", "USE_ITT", "USE_VALGRIND", "USE_CCACHE"),
    # No kernels for these GPUs.
    *("USE_FLASH_ATTENTION", "USE_MEM_EFF_ATTENTION", "USE_NCCL", "USE_RCCL"),
    # Back ends for the CPU and for phones, and a profiler that needs roctracer.
    *("USE_MKLDNN", "USE_FBGEMM", "USE_NNPACK", "USE_XNNPACK", "USE_PYTORCH_QNNPACK", "USE_KINETO"),
)
# Debian's source has no submodules: the root's libraries take their place.
_DEBIAN_ON = (
    *("CPUINFO", "SLEEF", "FP16", "PTHREADPOOL", "PSIMD", "FXDIV", "ONNX", "TENSORPIPE", "PYBIND11"),
    "EIGEN_INSTALL",
)


def from_debian(sources: dict[str, Source]) -> bool:
    return isinstance(sources[""], DebianSource)


class PyTorch(Recipe):
    name = "torch"
    default_version = "2.6.0"
    uses = ("magma",)

    def sources(self, version: str) -> dict[str, Source]:
        pinned = load_lock().sources
        return {
            "": DebianSource(pinned["pytorch"], _SYSTEM_PACKAGE_PATCHES),
            "third_party/gloo": DebianSource(pinned["gloo"], ("deb_soversion.patch",)),
        }

    def patches(self, version: str, sources: dict[str, Source]) -> tuple[Path, ...]:
        return patching.ours(self.name, f"{version}-debian" if from_debian(sources) else version)

    def flags(self, spec: Spec) -> dict[str, str]:
        assert spec.python
        flags = {
            **dict.fromkeys(_ON, "ON"),
            **dict.fromkeys(_OFF, "OFF"),
            "BLAS": "OpenBLAS",
            "GLIBCXX_USE_CXX11_ABI": "1",
            "CMAKE_INSTALL_PREFIX": f"{SOURCE}/torch",
            "Python_EXECUTABLE": spec.python.executable,
            # Without the local version, which names the target and would reach host-only files.
            "TORCH_BUILD_VERSION": spec.version,
            # Left to itself CMake links GCC's OpenMP, which lacks the calls that clang emits.
            "OpenMP_libomp_LIBRARY": f"{spec.rocm.clang.removesuffix('/bin')}/lib/libomp.so",
            "USE_MAGMA": "ON" if "magma" in spec.needs else "OFF",
        }
        if "magma" in spec.needs:
            # Named outright, so that compiling can start before the library exists.
            flags |= {"MAGMA_LIBRARIES": f"{MAGMA}/lib/libmagma.so", "MAGMA_INCLUDE_DIR": f"{MAGMA}/include"}
        if from_debian(spec.sources):
            flags |= {f"USE_SYSTEM_{name}": "ON" for name in _DEBIAN_ON}
            flags |= {"HAVE_SOVERSION": "OFF", "ONNX_NAMESPACE": "onnx"}
        return flags

    def environment(self, spec: Spec) -> dict[str, str]:
        return {
            "PYTORCH_ROCM_ARCH": ";".join(spec.targets),
            "PYTORCH_BUILD_VERSION": f"{spec.version}+{spec.local_version}",
            "PYTORCH_BUILD_NUMBER": "1",
            # For setup.py, this only turns off the search for submodules.
            **({"USE_SYSTEM_LIBS": "1"} if from_debian(spec.sources) else {}),
        }

    def prepare(self, build: Build) -> None:
        if from_debian(build.spec.sources):
            # The generated header refuses any flatbuffers release but the one that made it.
            folder = f"{SOURCE}/torch/csrc/jit/serialization"
            build.run(["flatc", "--cpp", "--gen-mutable", "--scoped-enums", "mobile_bytecode.fbs"], folder)
        build.run([build.python, "tools/amd_build/build_amd.py"])

    def steps(self, spec: Spec) -> list[Step]:
        tuning, environment = Tuning.load(DATA), self.environment(spec)

        def after(step: str) -> tuple[tuple[str, str], ...]:
            return (("magma", step),) if "magma" in spec.needs else ()

        def ninja(goal: str, build: Build) -> None:
            build.ninja(BUILT, [goal], tuning, environment)

        settings = (self.flags(spec), environment)
        return [
            Step("configure", self._configure, settings, ("src/build/cmake.ninja",), after("configure")),
            Step("compile", partial(ninja, OBJECTS), tuning.choices),
            Step(
                "link", partial(ninja, "install"), None, ("src/torch/lib/libtorch_hip.so",), after("compile")
            ),
            Step("wheel", self._wheel, outputs=("wheels/*.whl",)),
        ]

    def _configure(self, build: Build) -> None:
        build.configure(SOURCE, BUILT, self.flags(build.spec), self.environment(build.spec))

    def _wheel(self, build: Build) -> None:
        environment = {**self.environment(build.spec), "MAX_JOBS": str(build.jobs)}
        build.run(
            [build.python, "setup.py", "bdist_wheel", "--dist-dir", build.fresh_wheels()], SOURCE, environment
        )
