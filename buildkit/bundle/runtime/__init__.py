"""Making wheels self-contained: the libraries that they need go into runtime wheels, which they depend on."""

from buildkit.bundle.runtime.assemble import make_self_contained
from buildkit.bundle.runtime.source import LibrarySource

__all__ = ["LibrarySource", "make_self_contained"]
