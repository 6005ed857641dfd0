"""AMD GPUs on the PCI bus, from sysfs or from lspci's output. Neither needs ROCm or a driver."""

import re
from pathlib import Path

from buildkit.gpus.identify import not_among, with_profile
from buildkit.gpus.machine import UNKNOWN, Gpu, limited, printable
from buildkit.gpus.products import by_pci_name
from buildkit.gpus.profiles import Profiles, arch_of_chip

AMD = 0x1002
DEVICES = "sys/bus/pci/devices"
_NAME_LISTS = ("usr/share/hwdata/pci.ids", "usr/share/misc/pci.ids")
_CLASSES = (0x03, 0x12)  # display controllers and accelerators
_ADDRESS = re.compile(r"\b(?:[0-9a-f]{4}:)?[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]\b", re.I)
_DISPLAY = re.compile(
    r"(?:vga compatible|display|3d) controller|processing accelerators|\.[0-7] (?:03|12)[0-9a-f]{2}: ", re.I
)
_VENDOR = re.compile(r"\[?AMD/ATI\]?|ATI Technologies Inc|Advanced Micro Devices, Inc\.(?! \[AMD)", re.I)
_DETAIL = re.compile(r"\W*(?:$|[\w ]{1,30}: )")  # a blank line, a fence, or a line that -v or -k adds
_NO_GPU = re.compile(r"\b(?:subsystem|audio|bridge|usb|serial|port)\b", re.I)


def read_text_file(path: Path) -> str:
    """A system file's text, or nothing if it is absent or hidden."""
    try:
        return path.read_text("utf-8", "replace").strip()
    except OSError:
        return ""


def read_number(path: Path) -> int | None:
    """The number in a sysfs file."""
    try:
        return int(read_text_file(path), 0)
    except ValueError:
        return None


def _gpu(chip_id: int | None, name: str, profiles: Profiles) -> Gpu:
    meanings = by_pci_name(name, profiles)
    arch = arch_of_chip(chip_id, profiles) or (meanings.pop() if len(meanings) == 1 else UNKNOWN)
    return with_profile(Gpu(arch, name=name or None, chip_id=chip_id), profiles)


def read_devices(sysroot: Path, profiles: Profiles) -> list[Gpu]:
    """The AMD GPUs on the bus, named from the system's pci.ids where it has one."""
    chips = [
        read_number(folder / "device") or 0
        for folder in sorted((sysroot / DEVICES).glob("*"))
        if read_number(folder / "vendor") == AMD and (read_number(folder / "class") or 0) >> 16 in _CLASSES
    ]
    listing = (
        next(filter(None, (read_text_file(sysroot / path) for path in _NAME_LISTS)), "") if chips else ""
    )
    section = re.search(r"(?m)^1002 .*((?:\n[\t#].*)*)", listing)
    names = dict(re.findall(r"(?m)^\t([0-9a-f]{4}) +(.*)", section[1] if section else ""))
    return [_gpu(chip, printable(names.get(f"{chip:04x}", "")), profiles) for chip in chips]


def _records(text: str) -> list[str]:
    """One line for each device, where a paste has wrapped or joined them."""
    text = re.sub(rf"(?i)[ \t]({_ADDRESS.pattern} )", r"\n\1", text.replace("\\", ""))
    records: list[str] = []
    unfinished = False
    for line in (line[:500].lstrip("> \t") for line in re.sub(r"\n{3,}", "\n\n", text).split("\n")):
        starts = bool(_ADDRESS.search(line) or _DISPLAY.search(line)) or "Subsystem:" in line
        if unfinished and not starts and not _DETAIL.match(line):
            records[-1] += f" {line}"
        else:
            records.append(line)
            unfinished = starts
        unfinished = unfinished and "(rev" not in line and len(records[-1]) < 500
    return [" ".join(record.partition("(rev")[0].split()) for record in records]


def _described(record: str, profiles: Profiles) -> Gpu:
    vendor = _VENDOR.search(record)
    # `lspci -mm` quotes each field, and goes on to the subsystem.
    name = record[vendor.end() :].replace('" "', " ", 1).partition('"')[0] if vendor else ""
    chip = re.search(r"\b1002:([0-9a-f]{4})\b", record, re.I) or re.match(
        r" *(?:\[1002\] .*\[|device )([0-9a-f]{4})\b", name, re.I
    )
    name = printable(re.sub(r"(?i)\[(?:1002:)?[0-9a-f]{4}\]|\(prog-if .*", "", name)).strip(" *`|,;")
    return _gpu(int(chip[1], 16) if chip else None, name, profiles)


def parse_lspci(text: str, profiles: Profiles) -> list[Gpu] | None:
    """The AMD GPUs in any of lspci's one-line forms, or None if no line lists a display device."""
    records = _records(text)
    ours = (record for record in records if _VENDOR.search(record) or re.search(r"\b1002:\w{4}\b", record))
    devices: dict[object, Gpu] = {}
    classless: list[Gpu] = []
    for index, record in enumerate(limited(ours)):
        gpu, address = _described(record, profiles), _ADDRESS.search(record)
        if _DISPLAY.search(record):
            # The same device quoted twice counts once.
            devices[address[0].lower().removeprefix("0000:") if address else index, gpu] = gpu
        elif gpu.arch != UNKNOWN and not _NO_GPU.search(record):
            classless.append(gpu)  # after `cut`, or from inxi
    gpus = list(devices.values())
    gpus += not_among(gpus, classless)
    listed = any(_ADDRESS.search(record) and _DISPLAY.search(record) for record in records)
    return gpus if gpus or listed else None
