# Each reason, with a pattern that is searched in "KIND NAME USER PLACE DECLARING-FILE".
another alias of the same type:
  '^name (at::(IntArrayRef|GradMode|functorch::Tensor|cuda::CaptureId_t)|torch::lazy::size_t) '
the function that its arguments' namespace offers anyway:
  '^directive (at::vec::(convert_\w+|maximum)|at::device_of|c10::(elementSize|scalar_to_tensor|toString)|torch::handle_torch_function) '
a default argument, written in its own namespace: '^directive std::memory_order_seq_cst .*/atomic_base\.h:'
the specialisation that the linker would find: '^name c10::C10FlagParser::Parse '
an instance of a template that the source does not reach: '^name c10::SingleElementType<.*>::Kind \S+/jit_type_base\.h '
inside a DCHECK, which a release never runs: '^macro (CHECK|unlikely) \S+ \S+/pybind_utils\.h:222 '
a macro that only forbids an include: '^macro TORCH_ASSERT_(NO|ONLY_METHOD)_OPERATORS '
