"""A CUDA extension that knows nothing of ROCm. CUDAExtension hipifies it."""

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

setup(
    name="leaky-add",
    version="1.0.0",
    packages=["leaky_add"],
    install_requires=["torch"],
    ext_modules=[CUDAExtension("leaky_add._C", ["csrc/module.cpp", "csrc/kernel.cu"])],
    cmdclass={"build_ext": BuildExtension},
)
