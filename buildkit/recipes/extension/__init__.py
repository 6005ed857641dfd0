"""PyTorch extensions: any project that builds a wheel against torch."""

from buildkit.recipes.extension.recipe_file import load_recipe

__all__ = ["load_recipe"]
