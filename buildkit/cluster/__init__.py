"""Compiling on the machines of a Ray cluster.

Workers import this package with nothing installed but Ray, so `worker` and all that it imports keep to the
standard library.
"""

from buildkit.cluster.connection import connect

__all__ = ["connect"]
