#include <Python.h>

#include <ATen/core/Tensor.h>
#include <ATen/ops/leaky_relu.h>
#include <torch/library.h>

static at::Tensor on_cpu(const at::Tensor& a, const at::Tensor& b, double slope) {
  return at::leaky_relu(a.add(b), slope);
}

TORCH_LIBRARY(leaky_add, m) {
  m.def("leaky_add(Tensor a, Tensor b, float slope=0.01) -> Tensor");
  m.impl("leaky_add", c10::kCPU, on_cpu);
}

PyMODINIT_FUNC PyInit__C() {
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_C", nullptr, -1};
  return PyModule_Create(&module);
}
