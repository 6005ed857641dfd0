"""Compilers and ROCm libraries: the managed root, or a ROCm that is already installed."""
