"""One recipe for each package."""

from pathlib import Path

from buildkit.engine.recipe import Recipe
from buildkit.recipes.bitsandbytes import Bitsandbytes
from buildkit.recipes.extension import load_recipe
from buildkit.recipes.magma import Magma
from buildkit.recipes.pytorch import PyTorch
from buildkit.recipes.torchaudio import TorchAudio
from buildkit.recipes.torchvision import TorchVision

# In an order in which each follows what it needs.
RECIPES: dict[str, Recipe] = {recipe.name: recipe for recipe in (Magma(), PyTorch(), Bitsandbytes())}
RECIPES |= {recipe.name: recipe for recipe in (TorchVision(), TorchAudio())}
for _file in sorted(Path(__file__).with_name("data").glob("*/recipe.yaml")):
    RECIPES[_file.parent.name] = load_recipe(_file)
# Of those read from a file, the ones whose own version has been built from its real source.
BUILT_FROM_FILES = frozenset({"flash-attn", "xformers", "vllm"})
