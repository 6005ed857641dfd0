"""The settings of a build."""

from buildkit.settings.layers import load, misspelt_variables
from buildkit.settings.options import OPTIONS, Option, Settings

__all__ = ["OPTIONS", "Option", "Settings", "load", "misspelt_variables"]
