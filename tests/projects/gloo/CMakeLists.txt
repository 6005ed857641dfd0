# The submodule of the PyTorch stand-in.
if(USE_ROCM)
  add_library(gloo_hip INTERFACE)
endif()
