"""Finding the clamps that clang has lost in gfx803 code, and putting back those of Debian's rocSPARSE.

`a < b ? 0 : a - b` becomes a subtraction with the clamp bit. To fold in a constant b above 64, clang takes
the short encoding, which has no such bit. It writes any other `a - b` of a constant as an addition, so the
short v_subrev_u32 with a literal gives the fault away. So does the shape of a count of 64 bits' zeros.
A constant `a` leaves no sign, nor does a sum: only the mark of the cured compiler rules those out.
"""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

from buildkit.binaries import elf, offload
from buildkit.binaries.elf_file import HEADER, SEGMENT, Header, Segment

TARGET = "gfx803"
MARK = "compiled with buildkit's keep-clamps"  # in the .comment section of a cured compiler's code
_EXECUTABLE = 1
_EVEN = re.escape(bytes(range(0, 256, 2)))


def _short(operand: int, *opcodes: int) -> bytes:
    """Make the pattern of a vector instruction in the short encoding, by its first operand."""
    tops = bytes(2 * opcode + bit for opcode in opcodes for bit in (0, 1))
    return rb"%s[%s].[%s]" % (re.escape(bytes([operand])), _EVEN, re.escape(tops))


_LITERAL, _32, _64, _ZERO, _VCC, _FIRST_VGPR = 255, 160, 192, 128, 106, 256
_V_MIN_U32, _V_ADD_U32, _V_SUB_U32, _V_SUBREV_U32 = 14, 25, 26, 27
_V_FFBH_U32, _V_FFBL_B32, _UNARY_OPCODE = 0x7E005A00, 0x7E005C00, 0xFE01FE00
_V_CNDMASK_B32, _S_NOP, _S_BRANCH = 0xD1000000, 0xBF800000, 0xBF820000
# A literal of more than 24 bits is more likely an instruction. A selection straight after it does the clamp.
_SUBTRACTION = _short(_LITERAL, _V_SUBREV_U32) + rb"...\x00(?!.\x00\x00\xd1)"
_COUNT = _short(_32, _V_ADD_U32) + rb"(?=(?:....){1,6}" + _short(_64, _V_MIN_U32) + rb")"
_WITH_CONSTANT = _short(_LITERAL, _V_ADD_U32, _V_SUB_U32, _V_SUBREV_U32)
_PADDING = rb"\x00\x00\x81\xbf(?:\x00\x00\x00\x00){5,}"  # s_endpgm, and the zeros that the linker fills in
_DETOUR = struct.Struct("<5I")
_FUNCTION_ALIGNMENT, _BRANCH_REACH = 256, 4 * 32000


def _instructions(code: bytes, pattern: bytes) -> Iterator[re.Match[bytes]]:
    try:
        header = Header(*HEADER.unpack_from(code))
        places = (header.segments_at + n * SEGMENT.size for n in range(header.segment_count))
        segments = [Segment(*SEGMENT.unpack_from(code, place)) for place in places]
    except (struct.error, OverflowError):
        return  # the checks for damage speak of that
    for segment in segments:
        if segment.flags & _EXECUTABLE and segment.offset + segment.file_size <= len(code):
            found = re.compile(pattern, re.DOTALL).finditer(
                code, segment.offset, segment.offset + segment.file_size
            )
            yield from (each for each in found if each.start() % 4 == 0)


def _follows_count(code: bytes, place: int) -> bool:
    before = struct.iter_unpack("<I", code[max(place - 16, 0) : place])
    return any(word & _UNARY_OPCODE in (_V_FFBH_U32, _V_FFBL_B32) for (word,) in before)


def count(code: bytes) -> int:
    """Count the lost clamps that leave a sign in a code object."""
    if MARK.encode() in code:
        return 0
    counts = (each for each in _instructions(code, _COUNT) if _follows_count(code, each.start()))
    return len([*_instructions(code, _SUBTRACTION), *counts])


def may_hide_one(code: bytes) -> bool:
    return MARK.encode() not in code and any(_instructions(code, _WITH_CONSTANT))


def _branch(origin: int, destination: int) -> int:
    return _S_BRANCH | (destination - origin - 4) // 4 & 0xFFFF


def _with_detours(code: bytes) -> bytes:
    """Clamp each subtraction by a branch to the padding before some function, since no code may move."""
    ends = (each.end() for each in _instructions(code, _PADDING))
    free = [end - _DETOUR.size for end in ends if end % _FUNCTION_ALIGNMENT == 0]
    mended = bytearray(code)
    for site in (each.start() for each in _instructions(code, _SUBTRACTION)):
        detour = next((place for place in free if abs(place - site) < _BRANCH_REACH), None)
        if detour is None:
            continue  # and so `verify` fails it
        free.remove(detour)
        subtraction, literal = struct.unpack_from("<2I", code, site)
        result = subtraction >> 17 & 0xFF
        zero_on_borrow = _V_CNDMASK_B32 | result, _FIRST_VGPR + result | _ZERO << 9 | _VCC << 18
        _DETOUR.pack_into(
            mended, detour, subtraction, literal, *zero_on_borrow, _branch(detour + 16, site + 8)
        )
        struct.pack_into("<2I", mended, site, _branch(site, detour), _S_NOP)
    return bytes(mended)


def mend_rocsparse(path: Path) -> None:
    """Edit `path` in place if it is rocSPARSE, whose tridiagonal solvers wrap `max(thread - 128, 0)`.

    Its segmented sorts lose one too, but of `a block's items - those before this wave`, which is positive.
    """
    if not (elf.read(path).soname or "").startswith("librocsparse"):
        return
    with path.open("r+b") as stream:
        for code in offload.read_code(path, [TARGET]):
            if code.place is not None and b"gtsv_nopivot" in code.data:
                stream.seek(code.place)
                stream.write(_with_detours(code.data))
