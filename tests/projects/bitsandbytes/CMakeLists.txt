# A stand-in for bitsandbytes: its options, libraries, output folder and file name, around one small kernel.
cmake_minimum_required(VERSION 3.22)
project(standin LANGUAGES CXX)
set(COMPUTE_BACKEND cpu CACHE STRING "")

add_library(native SHARED csrc/interface.cpp)
set(suffix cpu)
if(COMPUTE_BACKEND STREQUAL hip)
  set(CMAKE_HIP_ARCHITECTURES ${BNB_ROCM_ARCH})
  enable_language(HIP)
  # Wrong on purpose, as when the ROCm release and HIP's version differ.
  set(suffix rocm99)
  find_package(hipblas REQUIRED)
  find_package(hiprand REQUIRED)
  find_package(hipblaslt REQUIRED)
  # The real project changes both of these targets, so they must exist.
  get_target_property(_ hip::host TYPE)
  get_target_property(_ hip-lang::host TYPE)
  target_sources(native PRIVATE csrc/kernels.cu)
  set_source_files_properties(csrc/kernels.cu PROPERTIES LANGUAGE HIP)
  target_link_libraries(native PRIVATE roc::hipblas hip::hiprand roc::hipblaslt)
endif()
set_target_properties(native PROPERTIES OUTPUT_NAME bitsandbytes_${suffix} LINKER_LANGUAGE CXX
                                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/bitsandbytes)
