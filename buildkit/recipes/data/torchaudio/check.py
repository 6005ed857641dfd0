"""Runs in the unpacked wheel."""

import torch
import torchaudio

pulse, poles, zeros = torch.tensor([1.0, 0, 0]), torch.tensor([1, -0.5]), torch.tensor([1.0, 0])
assert torchaudio.functional.lfilter(pulse, poles, zeros).tolist() == [1, 0.5, 0.25]

scores = torch.tensor([[[0.1, 0.9], [0.9, 0.1]]]).log()
assert torchaudio.functional.forced_align(scores, torch.tensor([[1]]))[0].tolist() == [[1, 0]]

for name in ("forced_align", "rnnt_loss"):
    assert torch._C._dispatch_has_kernel_for_dispatch_key(f"torchaudio::{name}", "CUDA"), name
