"""The offload bundles in a library's `.hip_fatbin` section: one per source file, with code per GPU."""

import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from buildkit.binaries import compressed
from buildkit.binaries.image import SHT_NOBITS, Image, Section, open_image
from buildkit.binaries.targets import TargetId, target_of_entry

MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
ALIGNMENT = 4096  # what clang gives to bundles, and to the code objects in them
_ENTRY = struct.Struct("<QQQ")  # offset, size, length of the id
_MOST = 4096  # entries in a bundle, and bytes in an id


@dataclass(frozen=True)
class Entry:
    id: str
    offset: int  # from the start of the plain bundle
    size: int

    @property
    def target(self) -> TargetId | None:
        return target_of_entry(self.id)


@dataclass(frozen=True)
class Bundle:
    start: int  # file offsets
    end: int
    entries: tuple[Entry, ...]
    envelope: compressed.Envelope | None = None


def aligned(position: int) -> int:
    return -(-position // ALIGNMENT) * ALIGNMENT


def fatbin(image: Image) -> Section | None:
    section = image.section(".hip_fatbin")
    return section if section and section.size and section.type != SHT_NOBITS else None


def _index(image: Image, pieces: Iterator[bytes], limit: int) -> tuple[tuple[Entry, ...], int]:
    """A plain bundle's entries and its size, reading no further than the list of entries."""
    head, position = b"", 0

    def take(count: int) -> bytes:
        nonlocal head, position
        position += count
        while len(head) < position:
            piece = next(pieces, None)
            if piece is None:
                raise image.damaged("an offload bundle's list of entries is cut short")
            head += piece
        return head[position - count : position]

    if take(len(MAGIC)) != MAGIC or (count := int.from_bytes(take(8), "little")) > _MOST:
        raise image.damaged("an offload bundle has a wrong header")
    entries = []
    for _ in range(count):
        offset, size, length = _ENTRY.unpack(take(_ENTRY.size))
        if length > _MOST or (size and offset + size > limit):
            raise image.damaged("an offload bundle's entry runs past its section")
        entries.append(Entry(take(length).decode("latin-1"), offset, size))
    return tuple(entries), max([position, *(entry.offset + entry.size for entry in entries if entry.size)])


def _next_magic(image: Image, position: int, limit: int) -> int | None:
    step = 2 * ALIGNMENT
    while position < limit:
        window = image.read(position, min(step + len(MAGIC), limit - position))
        hits = [hit for magic in (MAGIC, compressed.MAGIC) if 0 <= (hit := window.find(magic)) < step]
        if hits:
            return position + min(hits)
        position += step
        step = min(2 * step, 1 << 20)
    return None


def bundles_of(image: Image) -> list[Bundle]:
    section = fatbin(image)
    if section is None:
        return []
    found: list[Bundle] = []
    limit = section.offset + section.size
    while (start := _next_magic(image, found[-1].end if found else section.offset, limit)) is not None:
        if image.read(start, 4) == compressed.MAGIC:
            envelope = compressed.read_envelope(image, start, limit)
            entries, _ = _index(image, compressed.pieces(image, envelope), envelope.plain_size)
            found.append(Bundle(start, envelope.end, entries, envelope))
        else:
            entries, size = _index(image, image.blocks(start, limit - start, ALIGNMENT), limit - start)
            found.append(Bundle(start, start + size, entries))
    return found


def code_reader(image: Image, bundle: Bundle) -> Callable[[Entry], bytes]:
    """A function that gives an entry's bytes. A compressed bundle is unpacked once, in memory."""
    if bundle.envelope is None:
        return lambda entry: image.read(bundle.start + entry.offset, entry.size) if entry.size else b""
    plain = compressed.expand(image, bundle.envelope)
    return lambda entry: plain[entry.offset : entry.offset + entry.size]


def pack(codes: Sequence[tuple[str, bytes]]) -> bytes:
    """A plain bundle of these ids and code objects, laid out as clang does."""
    index = bytearray(MAGIC + struct.pack("<Q", len(codes)))
    index_size = len(index) + sum(_ENTRY.size + len(name) for name, _ in codes)
    body: list[bytes] = []
    position = index_size
    for name, code in codes:
        start = aligned(position)
        index += _ENTRY.pack(start, len(code), len(name)) + name.encode("latin-1")
        body += [bytes(start - position), code]
        position = start + len(code)
    return b"".join([index, *body])


def targets_in(path: Path) -> set[str]:
    """Every target id that a library holds code for, such as "gfx900", "gfx90a:xnack-" or "gfx9-generic"."""
    with open_image(path) as image:
        entries = [entry for bundle in bundles_of(image) for entry in bundle.entries]
    return {str(entry.target) for entry in entries if entry.target and entry.size}
