"""leaky_relu(a + b) in one kernel."""

import torch

from leaky_add import _C  # noqa: F401  Loading it registers the operator.

leaky_add = torch.ops.leaky_add.leaky_add
