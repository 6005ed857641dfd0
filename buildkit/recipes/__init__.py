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
# A recipe file has no key for this, since a user's own could not claim it.
for _name in ("flash-attn", "xformers", "vllm"):
    RECIPES[_name].built_here = True
