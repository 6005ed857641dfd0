# MAGMA's own CMake project compiles every file as HIP, host code included, and silently drops the targets that
# it does not list. This one builds the sources that buildkit chose, each in its own language.
cmake_minimum_required(VERSION 3.25)
project(magma LANGUAGES C CXX HIP)
include(sources.cmake)

find_package(hip REQUIRED CONFIG)
find_package(hipblas REQUIRED)
find_package(hipsparse REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
set(BLA_VENDOR OpenBLAS)
find_package(LAPACK REQUIRED)

set(MAGMA_HAVE_HIP 1)
configure_file(${MAGMA}/include/magma_config.h.in include/magma_config.h)
file(GLOB headers ${MAGMA}/include/*.h)
file(COPY ${headers} DESTINATION include PATTERN magma_config.h EXCLUDE)

add_library(magma SHARED ${HOST_SOURCES} ${HIP_SOURCES})
set_source_files_properties(${HIP_SOURCES} PROPERTIES LANGUAGE HIP)
set_target_properties(magma PROPERTIES LINKER_LANGUAGE CXX LIBRARY_OUTPUT_DIRECTORY lib SKIP_BUILD_RPATH ON
                                       CXX_STANDARD 17 HIP_STANDARD 17)
target_compile_definitions(magma PRIVATE ADD_ __HIP_PLATFORM_AMD__ ROCM_VERSION=${ROCM_VERSION_NUMBER})
target_include_directories(magma PRIVATE ${CMAKE_BINARY_DIR}/include ${MAGMA}/control ${MAGMA}/magmablas_hip)
target_link_libraries(magma PRIVATE hip::host roc::hipblas roc::hipsparse LAPACK::LAPACK OpenMP::OpenMP_CXX)
target_link_options(magma PRIVATE LINKER:-z,defs)
