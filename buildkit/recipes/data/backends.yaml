# Build back ends that a project needs in a newer release than a toolchain may have. Both wheels are pure Python.
setuptools:
  module: setuptools.build_meta
  version: 80.9.0
  filename: setuptools-80.9.0-py3-none-any.whl
  sha256: 062d34222ad13e0cc312a4c02d73f059e86a4acbfbdea8f8f76b28c99f306922
scikit-build-core:
  module: scikit_build_core.build
  version: 1.2.1
  filename: scikit_build_core-1.2.1-py3-none-any.whl
  sha256: e90df8cb74c7e5a8419f3228bc89001a93ec4d51e7f39c7170f2e28e76e2e998
