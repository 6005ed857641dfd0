"""One recipe for each package."""

from buildkit.engine.recipe import Recipe
from buildkit.recipes.magma import Magma
from buildkit.recipes.pytorch import PyTorch

# In an order in which each follows what it needs.
RECIPES: dict[str, Recipe] = {recipe.name: recipe for recipe in (Magma(), PyTorch())}
