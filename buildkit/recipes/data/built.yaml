# What we have built from its real source. It decides the plan's warnings and the marks in `buildkit list`.
# Each entry is written as a `when` is: CONTRIBUTING.md has the keys.
hip:
  - {version: 6.4.3, source: debian, toolchain: managed, rocm: 6.4, targets: [gfx803]}
magma:
  - {version: 2.9.0, source: debian, toolchain: managed, rocm: 6.4,
     targets: [gfx803, gfx900, gfx906, gfx1010, gfx1030, gfx1102]}
torch:
  - {version: 2.6.0, source: debian, toolchain: managed, rocm: 6.4,
     targets: [gfx803, gfx900, gfx906, gfx1010, gfx1030, gfx1102]}
bitsandbytes:
  - {version: 0.50.1, toolchain: managed, rocm: 6.4, targets: [gfx803, gfx900, gfx1030]}
torchvision:
  - {version: 0.21.0, source: debian, torch: 2.6.0, targets: [gfx803, gfx900, gfx906, gfx1030]}
torchaudio:
  - {version: 2.6.0, source: debian, torch: 2.6.0, targets: [gfx803, gfx900, gfx906, gfx1030]}
buildkit-kernels:
  - {version: 0.1.0, targets: [gfx803, gfx900, gfx906, gfx1010, gfx1030, gfx1102]}
llama-cpp-python:
  - {version: 0.3.38, targets: [gfx803, gfx900]}
vllm:
  - {version: 0.17.1, torch: 2.6.0, targets: [gfx900, gfx906]}

# These two are no packages. They list the targets whose PyTorch bundle has passed `buildkit selftest`.
passed_on_simulated_gpu: [gfx803, gfx900, gfx906, gfx1010, gfx1030, gfx1102]
run_on_hardware: []
