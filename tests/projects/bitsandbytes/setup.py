import os

from setuptools import Distribution, setup


class Native(Distribution):
    def has_ext_modules(self):
        return True


if not os.environ.get("BNB_SKIP_CMAKE"):
    raise SystemExit("The real project would run CMake again here, for the CPU.")
setup(distclass=Native)
