# Most of a small file's time goes into parsing the same headers. Each rule names a header to precompile,
# and how many neighbouring files may form one unity build (`group`). The first rule that matches is used.
# Kernels are never grouped: their time is code generation, and their numbers must not depend on a neighbour.
headers:
  std: [algorithm, array, atomic, chrono, cmath, complex, condition_variable, functional, iostream, map, memory,
        mutex, numeric, optional, random, set, sstream, string, thread, tuple, unordered_map, unordered_set,
        variant, vector]
  c10: [std, c10/util/Exception.h, c10/util/irange.h, c10/core/ScalarType.h]
  # For files that define TORCH_ASSERT_NO_OPERATORS, and so were never compiled with Tensor in sight.
  base: [c10, ATen/core/TensorBase.h, ATen/Dispatch.h, ATen/TensorIterator.h, ATen/native/DispatchStub.h]
  tensor: [base, ATen/core/Tensor.h, ATen/Context.h, ATen/Parallel.h, ATen/TensorUtils.h]
  dispatch: [tensor, ATen/core/ivalue.h, ATen/core/dispatch/Dispatcher.h, torch/library.h]
  aten: [dispatch, ATen/ATen.h]
  native: [aten, ATen/NativeFunctions.h, ATen/ExpandUtils.h, ATen/native/Resize.h]
  jit: [aten, torch/csrc/autograd/function.h, torch/csrc/autograd/variable.h, torch/csrc/jit/ir/ir.h,
        torch/csrc/jit/api/module.h, torch/csrc/jit/runtime/operator.h]
  api: [jit, torch/types.h, torch/nn/module.h, torch/nn/cloneable.h, torch/nn/pimpl.h]
  python: [torch/csrc/python_headers.h, jit, torch/csrc/utils/pybind.h, torch/csrc/Exceptions.h,
           torch/csrc/utils/python_arg_parser.h]
  simd: [tensor, ATen/cpu/vec/vec.h, ATen/cpu/vec/functional.h, ATen/native/cpu/Loops.h]
  gpu: [dispatch, ATen/hip/HIPContext.h]
  gpu-loops: [base, ATen/AccumulateType.h, ATen/native/hip/Loops.cuh, ATen/native/hip/JitLoops.cuh]
  gpu-kernel: [tensor, ATen/AccumulateType.h, ATen/hip/HIPContext.h, ATen/native/hip/Loops.cuh]

rules:
  - {path: '\.hip$', holds: TORCH_ASSERT_NO_OPERATORS, header: gpu-loops}
  - {path: '\.hip$', header: gpu-kernel}
  - {path: '\.cpp\.(DEFAULT|AVX2|AVX512)\.cpp$', header: simd}
  - {path: /third_party/gloo/, group: 8}
  - {path: /third_party/}
  - {path: /c10/, header: c10, group: 8}
  - {target: '^(torch_python|nnapi_backend|functorch)$', header: python, group: 6}
  - {target: ^torch_hip$, header: gpu, group: 6}
  - {path: /torch/csrc/api/, header: api, group: 10}
  - {path: /torch/csrc/, header: jit, group: 8}
  - {path: /build/aten/, header: dispatch}
  - {path: /aten/src/ATen/native/, header: native, group: 6}
  - {path: /aten/src/ATen/functorch/, header: native, group: 4}
  - {path: /aten/src/ATen/, header: dispatch, group: 8}

# In a unity build, these compile without an error and call the wrong function.
# The benchmark `same_meaning` finds them.
alone:
  - /jit/passes/fixup_trace_scope_blocks.cpp  # ir_emitter.h has a better overload of its runCleanupPasses

harmless_macros:
  [TORCH_ASSERT_NO_OPERATORS, TORCH_ASSERT_ONLY_METHOD_OPERATORS, _USE_MATH_DEFINES, __STDC_FORMAT_MACROS]

flags:
  # Nobody reads a release's warnings here, and some need a flow analysis of every function.
  "": -w -fno-color-diagnostics
  # LLVM's OpenMP pass reads every caller again for each function that it visits, so a function that registers
  # a thousand operators takes it many minutes. On the host it only merges calls to the OpenMP runtime.
  '^\S+\.(cpp|cc) .*-fopenmp': -mllvm=-openmp-opt-disable
  # Inlining early, as FindHIP.cmake asks, doubles the time of this one file.
  '/SortStable\.hip ': -mllvm=-amdgpu-function-calls=true
