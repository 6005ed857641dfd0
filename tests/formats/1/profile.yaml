format: 1
gpus:
  gfx1037:
    wave: 32
    runs: {gfx1030: same}
  gfx902:
    environment: {HSA_ENABLE_SDMA: 0}
