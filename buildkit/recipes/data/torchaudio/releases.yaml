# The release that goes with each torch. Its tag upstream is the number with a v in front.
format: 1

for_torch:
  2.4.0: 2.4.0
  2.4.1: 2.4.1
  2.5.0: 2.5.0
  2.5.1: 2.5.1
  2.6.0: 2.6.0
  2.7.0: 2.7.0
  2.7.1: 2.7.1
  2.8.0: 2.8.0
  2.9.0: 2.9.0
  2.9.1: 2.9.1
  2.10.0: 2.10.0
  2.11.0: 2.11.0
  # From 2.11 on it uses only the stable ABI, and one release serves every later torch.
  2.12.0: 2.11.1
  2.13.0: 2.11.1
  2.14.0: 2.11.1
