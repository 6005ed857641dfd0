"""A stand-in for tests. It is not PyTorch."""
