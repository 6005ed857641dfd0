#include <cuda_runtime.h>

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty_like.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

constexpr int kThreads = 256;

__global__ void leaky_add_kernel(const float* a, const float* b, float slope, int64_t count, float* out) {
  const int64_t i = static_cast<int64_t>(blockIdx.x) * kThreads + threadIdx.x;
  if (i < count) {
    const float sum = a[i] + b[i];
    out[i] = sum < 0 ? sum * slope : sum;
  }
}

static at::Tensor on_gpu(const at::Tensor& a, const at::Tensor& b, double slope) {
  TORCH_CHECK(a.sizes() == b.sizes() && a.device() == b.device(), "a and b differ in shape or device");
  const c10::cuda::OptionalCUDAGuard guard(a.device());
  const at::Tensor left = a.contiguous(), right = b.contiguous(), out = at::empty_like(left);
  if (const int64_t count = out.numel()) {
    const cudaStream_t stream = c10::cuda::getCurrentCUDAStream();
    leaky_add_kernel<<<(count + kThreads - 1) / kThreads, kThreads, 0, stream>>>(
        left.data_ptr<float>(), right.data_ptr<float>(), slope, count, out.data_ptr<float>());
    C10_CUDA_KERNEL_LAUNCH_CHECK();
  }
  return out;
}

TORCH_LIBRARY_IMPL(leaky_add, CUDA, m) {
  m.impl("leaky_add", on_gpu);
}
