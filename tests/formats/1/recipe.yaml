format: 1
name: leaky-add
version: 1.0.0
source: .
torch: ">=2.4"
check: |
  import torch, leaky_add
  assert leaky_add.leaky_add(torch.tensor([1.0, -3.0]), torch.ones(2), 0.5).tolist() == [2.0, -1.0]
