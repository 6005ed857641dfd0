"""torchvision, with its HIP operators and its JPEG, PNG, WebP and GIF codecs."""

from buildkit.recipes.extension.companion import Companion
from buildkit.recipes.extension.method import Method


class TorchVision(Companion):
    name = "torchvision"
    default_version = "0.21.0"
    cpu_seconds = 310.0
    built_here = True
    debian = "pytorch-vision"
    repository = "https://github.com/pytorch/vision"
    any_release = default_release = Method(
        # FFmpeg as distributions build it is under the GPL. The other two are NVIDIA's.
        environment={f"TORCHVISION_USE_{name}": "0" for name in ("FFMPEG", "NVJPEG", "VIDEO_CODEC")},
        precompile=("torch/types.h", "torch/library.h"),
        gpu_code=True,
    )
