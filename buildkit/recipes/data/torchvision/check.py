"""Runs in the unpacked wheel. It loads the libraries by hand, as `import torchvision` would need Pillow."""

import torch

torch.ops.load_library("torchvision/_C.so")
torch.ops.load_library("torchvision/image.so")

boxes = torch.tensor([[0.0, 0, 10, 10], [1, 1, 10, 10], [20, 20, 30, 30]])
assert torch.ops.torchvision.nms(boxes, torch.tensor([0.8, 0.9, 0.7]), 0.5).tolist() == [1, 2]
assert torch._C._dispatch_has_kernel_for_dispatch_key("torchvision::nms", "CUDA"), "nms has no GPU kernel"

# setup.py only warns of a codec that it did not find. Each of these is one brown pixel.
image = torch.ops.image
pixel = torch.tensor([200, 100, 50], dtype=torch.uint8).reshape(3, 1, 1)
webp = "524946461e000000574542505650384c110000002f000000000750b22257a6ff8188e87f0000"
gif = "47494638376101000100810000c864320000000000000000002c000000000100010000080400010404003b"
files = [torch.tensor(list(bytes.fromhex(text)), dtype=torch.uint8) for text in (webp, gif)]
for file in (image.encode_jpeg(pixel, 100), image.encode_png(pixel, 6), *files):
    assert (image.decode_image(file, 0)[:3].int() - pixel).abs().max() <= 2, bytes(file[:4].tolist())
