"""A ROCm that is already installed: AMD's, a distribution's, or AMD's SDK from pip."""
