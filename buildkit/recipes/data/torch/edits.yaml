# Changes to upstream's tree, made before it is hipified. They are patterns and not patches, because each serves
# several releases and their branches. One that finds nothing is an error.
composable-kernel:
  - remove: [aten/src/ATen/native/hip/ck_*.hip, aten/src/ATen/native/hip/bgemm_kernels/*.hip]
  - file: aten/src/ATen/cuda/CUDABlas.cpp
    find: 'at::native::b?gemm_internal_ck<[^;]*;'
    put: 'TORCH_CHECK(false, "This PyTorch was built without Composable Kernel.");'

# The process group stages GPU tensors through host memory, and calls nothing in gloo's GPU library.
host-gloo:
  - file: cmake/Dependencies.cmake
    find: 'add_subdirectory\(\S*third_party/gloo\)'
    put: "block()\nset(USE_ROCM OFF)\n\\g<0>\nendblock()"
  - file: cmake/Dependencies.cmake
    find: 'list\(APPEND Caffe2_HIP_DEPENDENCY_LIBS gloo_hip\)'
    put: ""

# On the host C10_WARP_SIZE is 64, so with waves of 32 softmax gets too little shared memory and loses part of its sum.
# A branch of these releases may have the fix already.
softmax-wave-size:
  - file: aten/src/ATen/native/cuda/SoftMax.cu
    find: 'block\.x / (C10_WARP_SIZE|at::cuda::warp_size\(\))'
    put: 'block.x / at::cuda::warp_size()'

# For batches of more than 128, group norm's backward pass takes 32 threads for a wave, so a wave of 64 adds two
# channels together. Its kernel for small batches is right at any size.
group-norm-wave-size:
  - file: aten/src/ATen/native/cuda/group_norm_kernel.cu
    find: 'if \(N <= 128\)'
    put: 'if (N <= 128 || at::cuda::warp_size() != 32)'

# An embedding with max_norm sorts each row of a batch by itself, so an index in two rows can be scaled twice.
embedding-norm:
  - file: aten/src/ATen/native/cuda/Embedding.cu
    find: 'std::get<0>\(indices\.sort\(\)\)'
    put: 'std::get<0>(indices.flatten().sort())'

# On gfx8, clang lets a saturating subtraction of a constant wrap around, which breaks rocPRIM's merge sort. This
# overload hides the constant. Each file that sorts with Thrust includes this header before rocPRIM.
gfx8-merge-sort:
  - file: aten/src/ATen/cuda/ThrustAllocator.h
    find: '#pragma once\n(?=\s*#include)'
    put: |
      #pragma once

      #ifdef __GFX8__
      #include <rocprim/functional.hpp>
      #include <rocprim/detail/merge_path.hpp>
      BEGIN_ROCPRIM_NAMESPACE
      namespace detail {
      template <class Key, class Less>
      __device__ unsigned merge_path(Key* a, Key* b, unsigned a_size, unsigned b_size, unsigned diagonal, Less less) {
        asm("" : "+v"(b_size));
        return merge_path<Key*, Key*, unsigned, Less>(a, b, a_size, b_size, diagonal, less);
      }
      }
      END_ROCPRIM_NAMESPACE
      #endif
