void gemm() { at::native::gemm_internal_ck<float>(); }
