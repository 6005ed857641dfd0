"""A stand-in for tests. It is not bitsandbytes."""

__version__ = "0.50.1"
