#include <cuda_runtime.h>

__global__ void zgetrf_kernel(double* a) { *a = 1; }

extern "C" void magma_zgetrf_gpu(double* a) { zgetrf_kernel<<<1, 1>>>(a); }
