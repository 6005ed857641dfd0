"""Fetching, unpacking and patching the sources."""
