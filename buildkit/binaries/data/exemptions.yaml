# Libraries that may fail a check, each with its reason. Every exemption that applies is reported.
#   files:    patterns for the path
#   loaded:   true if it is loaded all the same, so that only its GPU code is exempt
#   used_on:  the targets on which the exemption does not hold
#   used_with: the same, as the key that is true in those targets' profiles
format: 1

exemptions:
  - files: ["*hipblaslt*.so*"]
    loaded: true
    used_with: hipblaslt
    reason: hipBLASLt is linked, but PyTorch multiplies matrices with rocBLAS on this target

  - files: ["*hipsparselt*.so*"]
    loaded: true
    used_on: [gfx942, gfx950]
    reason: hipSPARSELt is linked, but serves only structured sparsity, which this target lacks

  - files: ["*libbitsandbytes_cuda*.so", "*libbitsandbytes_xpu*.so"]
    loaded: false
    reason: bitsandbytes loads it only for another maker's GPU

  - files: ["torio/lib/*torio_ffmpeg*.so", "torchaudio/lib/*torchaudio_sox.so"]
    loaded: false
    reason: torchaudio tries it only on request, and does without it where FFmpeg or SoX is not installed

  - files: ["torch/test/*", "torch/bin/*test*", "torch/bin/*Test"]
    loaded: false
    reason: it is one of PyTorch's own test programs
