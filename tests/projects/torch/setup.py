import os

from setuptools import setup

if not os.path.exists("third_party/nccl"):
    raise SystemExit("The real project would clone NCCL here.")
setup(
    name="torch",
    version=os.environ["PYTORCH_BUILD_VERSION"],
    packages=["torch"],
    package_data={"": ["lib/*"]},
)
