format: 1
from: laptop.json        # paths start at this file's folder
python: 3.11
with: [torchaudio]
source:
  bitsandbytes: ./bitsandbytes
patches: ./my-patches
memory: 12G
