# How Python packages load their libraries, beyond what the files themselves say.
format: 1

# Loaded before any other package's libraries, which then find them by soname alone. In this order.
loaded_first:
  - _rocm_sdk_*/lib/*.so*
  - torch/lib/libtorch_global_deps.so
  - torch/_C.*so
  - torchaudio/lib/libtorchaudio.so
  - torchaudio/lib/libctc_prefix_decoder.so

# In an installed environment, a package is checked if one of its libraries needs one of these.
gpu_stack: ["*amdhip64*", "libtorch*", "libc10*"]

# Required distributions that bring libraries for other wheels.
providers: [torch, "*rocm*", "*buildkit*", "*magma*"]
