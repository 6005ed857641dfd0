# What builds need of an installed ROCm and of the system around it.
#   for: packages that need it; all, if left out. Any package built on PyTorch needs what "torch" does.
#   any: patterns, one of which must match. cmake: a CMake package of the ROCm. program: one on PATH.
#   apt, dnf, pacman: the distribution's package. amd: AMD's own, where "-dev" is "-devel" for dnf.
# A need without `amd` is no part of ROCm.
format: 1
needs:
  - {any: ["$llvm/bin/clang++"], apt: hipcc, dnf: rocm-clang, pacman: rocm-llvm, amd: rocm-llvm, name: clang}
  - {any: ["$llvm/bin/ld.lld"], apt: lld-$clang, dnf: rocm-lld, pacman: rocm-llvm, amd: rocm-llvm, name: lld}
  - name: the device libraries
    any: ["$bitcode/ocml.bc"]
    apt: hipcc  # it depends on those of its own clang
    dnf: rocm-device-libs
    pacman: rocm-device-libs
    amd: rocm-device-libs
  - {any: ["$prefix/bin/hipconfig"], apt: hipcc, dnf: hipcc, pacman: hip-runtime-amd, amd: hipcc, name: hipcc}
  - {cmake: hip, apt: libamdhip64-dev, dnf: rocm-hip-devel, pacman: hip-runtime-amd, amd: hip-dev}
  - {cmake: amd_comgr, apt: libamd-comgr-dev, dnf: rocm-comgr-devel, pacman: comgr, amd: comgr}
  - {cmake: hsa-runtime64, apt: libhsa-runtime-dev, dnf: rocm-runtime-devel, pacman: hsa-rocr, amd: hsa-rocr-dev}
  - {cmake: rocblas, apt: librocblas-dev, dnf: rocblas-devel, pacman: rocblas, amd: rocblas-dev}
  - {cmake: hipblas, for: [magma, torch, bitsandbytes], apt: libhipblas-dev, dnf: hipblas-devel, pacman: hipblas, amd: hipblas-dev}
  - {cmake: hipsparse, for: [magma, torch, bitsandbytes], apt: libhipsparse-dev, dnf: hipsparse-devel, pacman: hipsparse, amd: hipsparse-dev}
  - {cmake: hipblaslt, for: [torch, bitsandbytes], apt: libhipblaslt-dev, dnf: hipblaslt-devel, pacman: hipblaslt, amd: hipblaslt-dev}
  - {cmake: hiprand, for: [torch, bitsandbytes], apt: libhiprand-dev, dnf: hiprand-devel, pacman: hiprand, amd: hiprand-dev}
  - {cmake: rocrand, for: [torch, bitsandbytes], apt: librocrand-dev, dnf: rocrand-devel, pacman: rocrand, amd: rocrand-dev}
  - {cmake: hipcub, for: [torch, bitsandbytes], apt: libhipcub-dev, dnf: hipcub-devel, pacman: hipcub, amd: hipcub-dev}
  - {cmake: rocprim, for: [torch, bitsandbytes], apt: librocprim-dev, dnf: rocprim-devel, pacman: rocprim, amd: rocprim-dev}
  - {cmake: rocthrust, for: [torch], apt: librocthrust-dev, dnf: rocthrust-devel, pacman: rocthrust, amd: rocthrust-dev}
  - {cmake: hipfft, for: [torch], apt: libhipfft-dev, dnf: hipfft-devel, pacman: hipfft, amd: hipfft-dev}
  - {cmake: hipsolver, for: [torch], apt: libhipsolver-dev, dnf: hipsolver-devel, pacman: hipsolver, amd: hipsolver-dev}
  - {cmake: miopen, for: [torch], apt: libmiopen-dev, dnf: miopen-devel, pacman: miopen-hip, amd: miopen-hip-dev}
  - {any: ["$libraries/libroctx64.so"], for: [torch], apt: libroctx-dev, dnf: roctracer-devel, pacman: roctracer, amd: roctracer-dev, name: roctx}
  - name: OpenMP
    any: ["$llvm/lib/libomp.so"]
    for: [magma, torch]
    apt: libomp-$clang-dev
    dnf: rocm-omp-devel
    pacman: rocm-llvm
    amd: openmp-extras-dev

  - {any: ["/usr/include/c++/$gcc*/cmath"], apt: libstdc++-$gcc-dev, dnf: gcc-c++, pacman: gcc, name: the C++ library's headers}
  - {any: ["/usr/lib*/libopenblas.so", "/usr/lib/*/libopenblas.so"], for: [magma, torch], apt: libopenblas-openmp-dev, dnf: openblas-devel, pacman: openblas, name: OpenBLAS}
  - {program: ccache, apt: ccache, dnf: ccache, pacman: ccache}
  - {program: patchelf, apt: patchelf, dnf: patchelf, pacman: patchelf}
  - {program: patch, apt: patch, dnf: patch, pacman: patch}
  - {program: ld, apt: binutils, dnf: binutils, pacman: binutils}
  - {program: make, for: [magma], apt: make, dnf: make, pacman: make}
  - {any: [/usr/include/png.h, "/usr/include/libpng*/png.h"], for: [torchvision], apt: libpng-dev, dnf: libpng-devel, pacman: libpng, name: libpng}
  - {any: [/usr/include/jpeglib.h], for: [torchvision], apt: libjpeg-dev, dnf: libjpeg-turbo-devel, pacman: libjpeg-turbo, name: libjpeg}
  - {any: [/usr/include/webp/decode.h], for: [torchvision], apt: libwebp-dev, dnf: libwebp-devel, pacman: libwebp, name: libwebp}

# Debian's source of PyTorch has no submodules, and takes these packages in their place.
debian_torch:
  flatbuffers-compiler: /usr/bin/flatc
  libcpp-httplib-dev: /usr/include/httplib.h
  libcpuinfo-dev: /usr/include/cpuinfo.h
  libeigen3-dev: /usr/include/eigen3/Eigen/Core
  libflatbuffers-dev: /usr/include/flatbuffers/flatbuffers.h
  libfmt-dev: /usr/include/fmt/format.h
  libfp16-dev: /usr/include/fp16.h
  libfxdiv-dev: /usr/include/fxdiv.h
  libonnx-dev: /usr/include/onnx/onnx_pb.h
  libprotobuf-dev: /usr/include/google/protobuf/message.h
  libpsimd-dev: /usr/include/psimd.h
  libpthreadpool-dev: /usr/include/pthreadpool.h
  libsleef-dev: /usr/lib/x86_64-linux-gnu/libsleef.so
  libtensorpipe-dev: /usr/include/tensorpipe/tensorpipe.h
  libuv1-dev: /usr/include/uv.h
  nlohmann-json3-dev: /usr/include/nlohmann/json.hpp
  protobuf-compiler: /usr/bin/protoc
  pybind11-dev: /usr/include/pybind11/pybind11.h
