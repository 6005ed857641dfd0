#pragma once
#include <hip/hip_runtime.h>

#define BNB_HIP 1
#if defined(__gfx908__) || defined(__gfx90a__)
#define IS_CDNA 1
#endif

// The fault of the real release, with the lines that our patch looks for.
#if BNB_HIP
#if IS_CDNA
#define BNB_WARP_SIZE 64 // CDNA
#else
#define BNB_WARP_SIZE 32
#endif
#endif
