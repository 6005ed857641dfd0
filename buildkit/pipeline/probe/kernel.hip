#include <hip/hip_runtime.h>

#include "probe.h"

// sinf needs the device libraries.
__global__ void wave(float* values) { values[threadIdx.x] = sinf(values[threadIdx.x]); }

void launch(float* values) { wave<<<1, twice(32)>>>(values); }
