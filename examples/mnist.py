"""Train a small convolutional network on MNIST.

python mnist.py            # on the GPU; torchvision downloads the data into ./data
python mnist.py --smoke    # seconds, on generated digits, on the CPU if there is no GPU
"""

import argparse
import gzip
import math
import struct
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

Digits = tuple[torch.Tensor, torch.Tensor]  # images as N x 28 x 28 bytes, and their labels

# Generated digits look like a calculator's: the lit segments of 0 to 9, and each one's rows and columns.
LIT = ("abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg")
SEGMENTS = {
    "a": (4, 7, 8, 20),
    "b": (4, 15, 17, 20),
    "c": (13, 24, 17, 20),
    "d": (21, 24, 8, 20),
    "e": (13, 24, 8, 11),
    "f": (4, 15, 8, 11),
    "g": (13, 16, 8, 20),
}


def generate(count: int) -> Digits:
    labels = torch.randint(10, (count,))
    images = torch.randint(60, (count, 28, 28), dtype=torch.uint8)
    for image, label in zip(images, labels.tolist(), strict=True):
        down, right = torch.randint(-2, 3, (2,)).tolist()
        for top, bottom, left, end in (SEGMENTS[name] for name in LIT[label]):
            image[top + down : bottom + down, left + right : end + right] = 255
    return images, labels


def find_idx(folder: Path, name: str) -> Path | None:
    places = (place / file for place in (folder, folder / "MNIST/raw") for file in (name, f"{name}.gz"))
    return next((path for path in places if path.is_file()), None)


def read_idx(path: Path) -> torch.Tensor:
    try:
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        _, _, rank = struct.unpack_from(">HBB", data)
        shape = struct.unpack_from(f">{rank}I", data, 4)
        return torch.frombuffer(bytearray(data), dtype=torch.uint8, offset=4 + 4 * rank).reshape(shape)
    except (OSError, EOFError, struct.error, ValueError, RuntimeError) as error:
        sys.exit(f"{path} is not a whole MNIST file ({error}). Delete it, then run this again.")


def load(folder: Path, part: str) -> Digits:
    names = (f"{part}-images-idx3-ubyte", f"{part}-labels-idx1-ubyte")
    if not all(find_idx(folder, name) for name in names):
        try:
            from torchvision.datasets import MNIST

            MNIST(str(folder), download=True)
        except (ImportError, OSError, RuntimeError) as error:
            sys.exit(f"Cannot download MNIST ({error}). Put its four files in {folder}, or use --smoke.")
    images, labels = (read_idx(find_idx(folder, name)) for name in names)
    return images, labels.long()


def network() -> nn.Module:
    def stage(inputs: int, outputs: int) -> nn.Module:
        return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2))

    head = nn.Sequential(nn.Flatten(), nn.Linear(32 * 7 * 7, 64), nn.ReLU(), nn.Linear(64, 10))
    return nn.Sequential(stage(1, 16), stage(16, 32), head)


def batches(digits: Digits, size: int, device: str) -> Iterator[Digits]:
    images, labels = digits
    for chosen in torch.randperm(len(labels)).split(size):
        yield images[chosen].to(device).unsqueeze(1) / 255, labels[chosen].to(device)


def train(model: nn.Module, options: argparse.Namespace) -> Iterator[dict[str, float]]:
    """Yield each epoch's mean loss, accuracy on the test images and time."""
    if options.smoke:
        training, test = generate(1500), generate(300)
    else:
        training, test = load(options.data, "train"), load(options.data, "t10k")
    model.to(options.device)
    optimizer = torch.optim.Adam(model.parameters(), lr=options.learning_rate)
    for _ in range(options.epochs):
        started, losses = time.monotonic(), []
        for images, labels in batches(training, options.batch_size, options.device):
            loss = functional.cross_entropy(model(images), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.detach())
        mean = torch.stack(losses).mean().item()
        if not math.isfinite(mean):
            sys.exit(f"The loss is {mean}. Lower --learning-rate, or check the GPU: buildkit selftest")
        with torch.no_grad():
            tested = batches(test, options.batch_size, options.device)
            right = sum((model(images).argmax(1) == labels).sum().item() for images, labels in tested)
        yield {"loss": mean, "accuracy": right / len(test[1]), "seconds": time.monotonic() - started}


def parse(words: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--smoke", action="store_true", help="a short run on generated digits")
    parser.add_argument("--device", help="cuda (which means an AMD GPU too), cuda:N or cpu")
    parser.add_argument("--data", type=Path, default=Path("data"), help="folder of the MNIST files")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--learning-rate", type=float, default=2e-3)
    parser.add_argument("--save", type=Path, metavar="FILE", help="where to keep the weights")
    options = parser.parse_args(words)
    if min(options.epochs, options.batch_size, options.learning_rate) <= 0:
        parser.error("--epochs, --batch-size and --learning-rate must be above 0")
    options.device = options.device or ("cpu" if options.smoke and not torch.cuda.is_available() else "cuda")
    if options.device != "cpu" and not torch.cuda.is_available():
        sys.exit("PyTorch sees no GPU. Run `buildkit doctor` to learn why, or pass --device cpu.")
    return options


def main() -> None:
    options = parse()
    torch.manual_seed(0)
    print(f"torch {torch.__version__} on {options.device}")
    model = network()
    for epoch, result in enumerate(train(model, options), 1):
        print("epoch {}: loss {loss:.4f}, accuracy {accuracy:.1%}, {seconds:.1f} s".format(epoch, **result))
    if options.save:
        options.save.parent.mkdir(parents=True, exist_ok=True)
        torch.save(model.cpu().state_dict(), options.save)


if __name__ == "__main__":
    main()
