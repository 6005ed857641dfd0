"""torchaudio, without the SoX and FFmpeg back ends, which would bring code under the GPL."""

from dataclasses import replace

from buildkit.recipes.extension.companion import Companion
from buildkit.recipes.extension.method import Method

_LIBRARY = "src/libtorchaudio"


class TorchAudio(Companion):
    name = "torchaudio"
    default_version = "2.6.0"
    cpu_seconds = 240.0
    built_here = True
    debian = "pytorch-audio"
    repository = "https://github.com/pytorch/audio"
    any_release = Method(
        # Upstream compiles no GPU file for ROCm. USE_ROCM only starts a search for /opt/rocm's layout.
        environment={"BUILD_SOX": "0", "USE_FFMPEG": "0", "USE_ROCM": "0"},
        requires=("soundfile",),  # the back end that is left for reading and writing files
        gpu_code=False,
    )
    # Our patch adds the CUDA kernels to the build, as HIP.
    default_release = replace(
        any_release,
        hipify=tuple(
            f"{_LIBRARY}/{pattern}"
            for pattern in ("iir_cuda.cu", "lfilter.cpp", "forced_align/gpu/*", "rnnt/*.h", "rnnt/gpu/*")
        ),
        precompile=("torch/script.h",),
        gpu_code=True,
    )
