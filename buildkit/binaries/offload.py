"""The offload bundles in a library's `.hip_fatbin` section: one per source file, with code per GPU."""

import struct
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from buildkit.binaries import compressed
from buildkit.binaries.elf_file import SHT_NOBITS, ElfFile, Section, open_elf
from buildkit.binaries.targets import target_of_entry
from buildkit.gpus.target_id import TargetId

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
class OffloadBundle:
    start: int  # file offsets
    end: int
    entries: tuple[Entry, ...]
    envelope: compressed.Envelope | None = None


def aligned(position: int) -> int:
    return -(-position // ALIGNMENT) * ALIGNMENT


def fatbin(binary: ElfFile) -> Section | None:
    section = binary.section(".hip_fatbin")
    return section if section and section.size and section.type != SHT_NOBITS else None


def _index(binary: ElfFile, pieces: Iterator[bytes], limit: int) -> tuple[tuple[Entry, ...], int]:
    """Return a plain bundle's entries and its size, reading no further than the list of entries."""
    head, position = b"", 0

    def take(count: int) -> bytes:
        nonlocal head, position
        position += count
        while len(head) < position:
            piece = next(pieces, None)
            if piece is None:
                raise binary.damaged("an offload bundle's list of entries is cut short")
            head += piece
        return head[position - count : position]

    if take(len(MAGIC)) != MAGIC or (count := int.from_bytes(take(8), "little")) > _MOST:
        raise binary.damaged("an offload bundle has a wrong header")
    entries = []
    for _ in range(count):
        offset, size, length = _ENTRY.unpack(take(_ENTRY.size))
        if length > _MOST or (size and offset + size > limit):
            raise binary.damaged("an offload bundle's entry runs past its section")
        entries.append(Entry(take(length).decode("latin-1"), offset, size))
    return tuple(entries), max([position, *(entry.offset + entry.size for entry in entries if entry.size)])


def _next_magic(binary: ElfFile, position: int, limit: int) -> int | None:
    step = 2 * ALIGNMENT
    while position < limit:
        window = binary.read(position, min(step + len(MAGIC), limit - position))
        hits = [hit for magic in (MAGIC, compressed.MAGIC) if 0 <= (hit := window.find(magic)) < step]
        if hits:
            return position + min(hits)
        position += step
        step = min(2 * step, 1 << 20)
    return None


def bundles_of(binary: ElfFile) -> list[OffloadBundle]:
    section = fatbin(binary)
    if section is None:
        return []
    found: list[OffloadBundle] = []
    limit = section.offset + section.size
    while (start := _next_magic(binary, found[-1].end if found else section.offset, limit)) is not None:
        if binary.read(start, 4) == compressed.MAGIC:
            envelope = compressed.read_envelope(binary, start, limit)
            entries, _ = _index(binary, compressed.pieces(binary, envelope), envelope.plain_size)
            found.append(OffloadBundle(start, envelope.end, entries, envelope))
        else:
            entries, size = _index(binary, binary.blocks(start, limit - start, ALIGNMENT), limit - start)
            found.append(OffloadBundle(start, start + size, entries))
    return found


def code_reader(binary: ElfFile, bundle: OffloadBundle) -> Callable[[Entry], bytes]:
    """Return a function that gives an entry's bytes. A compressed bundle is unpacked once, in memory."""
    if bundle.envelope is None:
        return lambda entry: binary.read(bundle.start + entry.offset, entry.size) if entry.size else b""
    plain = compressed.expand(binary, bundle.envelope)
    return lambda entry: plain[entry.offset : entry.offset + entry.size]


class Code(NamedTuple):
    target: TargetId
    data: bytes
    place: int | None  # in the file, unless its bundle is compressed


def read_code(path: Path, processors: Collection[str] | None = None) -> Iterator[Code]:
    """Yield a library's code objects for some processors, or for all."""
    with open_elf(path) as binary:
        for bundle in bundles_of(binary):
            wanted = [
                (entry, target)
                for entry in bundle.entries
                if entry.size
                and (target := entry.target)
                and (processors is None or target.processor in processors)
            ]
            if wanted:
                read = code_reader(binary, bundle)
                for entry, target in wanted:
                    yield Code(target, read(entry), None if bundle.envelope else bundle.start + entry.offset)


def pack(codes: Sequence[tuple[str, bytes]]) -> bytes:
    """Return a plain bundle of these ids and code objects, laid out as clang does."""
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
    """List the target ids that a library holds code for, such as "gfx90a:xnack-" or "gfx9-generic"."""
    with open_elf(path) as binary:
        entries = [entry for bundle in bundles_of(binary) for entry in bundle.entries]
    return {str(entry.target) for entry in entries if entry.target and entry.size}


R_X86_64_64, R_X86_64_RELATIVE = 1, 8
_RECORD = struct.Struct("<4sIQQ")  # magic, version, the bundle's address, unused
_MAGIC = b"FPIH"


def find_registered(binary: ElfFile) -> dict[int, int]:
    """Return the address of each registered bundle, by the address of the pointer to it."""
    section = binary.section(".hipFatBinSegment")
    if section is None:
        return {}
    data = binary.read(section.offset, section.size)
    # The stored value counts where no relocation replaces it: with packed relocations, and in programs.
    pointers = {
        section.address + start + 8: _RECORD.unpack_from(data, start)[2]
        for start in range(0, len(data) - _RECORD.size + 1, 8)
        if data.startswith(_MAGIC, start)
    }
    symbols = None
    for _, (address, kind, symbol, addend) in binary.relocations():
        if address in pointers and kind == R_X86_64_RELATIVE:
            pointers[address] = addend
        elif address in pointers and kind == R_X86_64_64:
            symbols = symbols or list(binary.symbols())
            if symbol >= len(symbols):
                raise binary.damaged("a relocation names a symbol that does not exist")
            if symbols[symbol][3]:
                pointers[address] = symbols[symbol][4] + addend
            else:
                del pointers[address]  # another library holds this bundle
    return pointers
