"""AMD GPUs on the PCI bus, from sysfs or from lspci's output. Neither needs ROCm or a driver."""

import re
from pathlib import Path

from buildkit.gpus.machine import UNKNOWN, Gpu, printable
from buildkit.gpus.products import by_pci_name
from buildkit.gpus.profiles import Profiles, arch_of_chip

AMD = 0x1002
DEVICES = "sys/bus/pci/devices"
_CLASSES = (0x03, 0x12)  # display controllers and accelerators
_ADDRESS = r"\b(?:[0-9a-f]{4}:)?[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]\b"
_DISPLAY = r"(?:vga compatible|display|3d) controller|processing accelerators"
_DEVICE = re.compile(
    rf"(?:{_DISPLAY})(?P<rest>.*)|{_ADDRESS} (?:03|12)[0-9a-f]{{2}}: (?P<ids>\w{{4}}:\w{{4}})", re.I
)
_VENDOR = re.compile(r"\[?AMD/ATI\]?|ATI Technologies Inc|Advanced Micro Devices, Inc\.(?! \[AMD)", re.I)


def read_number(path: Path) -> int | None:
    """The number in a sysfs file."""
    try:
        return int(path.read_text(), 0)
    except (OSError, ValueError):
        return None


def read_devices(sysroot: Path) -> dict[str, int | None]:
    """The chip id of each AMD GPU, by PCI address."""
    return {
        folder.name: read_number(folder / "device")
        for folder in sorted((sysroot / DEVICES).glob("*"))
        if read_number(folder / "vendor") == AMD and (read_number(folder / "class") or 0) >> 16 in _CLASSES
    }


def _gpu(description: str, profiles: Profiles) -> Gpu | None:
    vendor = _VENDOR.search(description)
    # `lspci -mm` goes on to the subsystem, whose vendor may be AMD on anyone's chip.
    name = description[vendor.end() :].replace('" "', " ", 1).partition('"')[0] if vendor else ""
    chip = re.search(r"\b1002:([0-9a-f]{4})\b", description, re.I) or re.match(
        r" *(?:\[1002\] .*\[|device )([0-9a-f]{4})\b", name, re.I
    )
    if not (vendor or chip):
        return None
    chip_id = int(chip[1], 16) if chip else None
    name = printable(re.sub(r"\[(?:1002:)?[0-9a-f]{4}\]|\((?:rev|prog-if) .*", "", name, flags=re.I))
    meanings = by_pci_name(name, profiles)
    arch = arch_of_chip(chip_id, profiles) or (meanings.pop() if len(meanings) == 1 else UNKNOWN)
    return Gpu(arch, name=name.strip(" *`|,;") or None, chip_id=chip_id)


def parse_lspci(text: str, profiles: Profiles) -> list[Gpu] | None:
    """The AMD GPUs in any of lspci's one-line forms, or None if no line lists a display device."""
    # One record a device: wrapped lines are joined, and the detail lines of -v and -k are dropped.
    text = re.sub(rf"(?i)[ \t]({_ADDRESS} )", r"\n\1", text)
    records = re.split(
        rf"(?i)\n(?=.{{0,40}}?(?:{_ADDRESS}|{_DISPLAY})|\W{{0,40}}(?:[\w ]{{1,30}}: |\n|```))", text
    )
    devices: dict[object, Gpu | None] = {}
    for index, record in enumerate(records):
        line = re.sub(r"\s*\n[\s>]*", " ", record[:1000].replace("\\", ""))
        if found := _DEVICE.search(line):
            description = re.sub(r"(\(rev \w+\)).*", r"\1", found["rest"] or found["ids"] or "")
            address = re.search(_ADDRESS, line[: found.end()], re.I)
            gpu = _gpu(description, profiles)
            if address or gpu:
                # The same device quoted twice counts once.
                where = address[0].lower().removeprefix("0000:") if address else index
                devices[where, gpu] = gpu
    return [gpu for gpu in devices.values() if gpu] if devices else None
