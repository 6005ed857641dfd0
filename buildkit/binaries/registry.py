"""The records in `.hipFatBinSegment`, through which a library hands its bundles to HIP when it loads."""

import struct

from buildkit.binaries.image import Image

R_X86_64_64, R_X86_64_RELATIVE = 1, 8
_RECORD = struct.Struct("<4sIQQ")  # magic, version, the bundle's address, unused
_MAGIC = b"FPIH"


def registered(image: Image) -> dict[int, int]:
    """The address of each registered bundle, by the address of the pointer to it."""
    section = image.section(".hipFatBinSegment")
    if section is None:
        return {}
    data = image.read(section.offset, section.size)
    # The stored value counts where no relocation replaces it: with packed relocations, and in programs.
    pointers = {
        section.address + start + 8: _RECORD.unpack_from(data, start)[2]
        for start in range(0, len(data) - _RECORD.size + 1, 8)
        if data.startswith(_MAGIC, start)
    }
    symbols = None
    for _, (address, kind, symbol, addend) in image.relocations():
        if address in pointers and kind == R_X86_64_RELATIVE:
            pointers[address] = addend
        elif address in pointers and kind == R_X86_64_64:
            symbols = symbols or list(image.symbols())
            if symbol >= len(symbols):
                raise image.damaged("a relocation names a symbol that does not exist")
            if symbols[symbol][3]:
                pointers[address] = symbols[symbol][4] + addend
            else:
                del pointers[address]  # another library holds this bundle
    return pointers
