"""Adding the waits that clang 21 left out of the gfx11 code of Debian's ROCm.

A load into half of a register can spoil the other half, so no instruction may touch that register until the
load has ended: https://github.com/llvm/llvm-project/pull/157795. A kernel gets room for its new waits by
losing s_delay_alu and s_clause, which only guide the scheduler. So nothing outside the kernel moves.
"""

import re
import struct
import tempfile
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from buildkit.binaries import elf, offload, rocblas
from buildkit.binaries.elf_file import SHT_DYNSYM, SYMBOL
from buildkit.binaries.strip import read_tables
from buildkit.errors import BuildError
from buildkit.sandbox import Bind, Sandbox

_FUNCTION = 2  # a symbol's type
_HINTS = ("s_delay_alu", "s_clause")
_WAIT_FOR_LOADS, _CODE_END = struct.pack("<I", 0xBF890007), struct.pack("<I", 0xBF9F0000)
# The first word of a d16 load: flat, global or scratch, or else from LDS.
_MAY_LOAD_A_HALF = re.compile(rb"(?:....)*?..(?:[\x78-\x8f]\xdc|[\x88-\x9f]\xda)", re.DOTALL)
_LINE = re.compile(r"(?m)^\t(\w+)([^;\n]*); encoding: \[(.*)\]$")


class CannotMend(BuildError):
    def __init__(self, why: str) -> None:
        super().__init__(f"ROCm's gfx11 code cannot be mended, as {why}.", "Report this as a bug.")


class Instruction(NamedTuple):
    name: str
    operands: str
    code: bytes

    @property
    def counter(self) -> str | None:
        """The counter whose loads end in this one's order. A flat load may take either way."""
        if self.name.startswith("ds_"):
            return "lgkmcnt"
        return "vmcnt" if re.match("(global|scratch|buffer)_load", self.name) else None


def _registers(operands: str) -> set[int]:
    named = re.findall(r"\bv\[?(\d+)(?::(\d+))?", operands)
    return {number for first, last in named for number in range(int(first), int(last or first) + 1)}


def _disassemble(kernels: Sequence[bytes], chip: str, sandbox: Sandbox) -> Iterator[list[Instruction]]:
    script = (
        f"/usr/lib/llvm-*/bin/llvm-mc --disassemble --show-encoding -triple=amdgcn -mcpu={chip} in -o out"
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").write_text("0x" + b"".join(kernels).hex(" ").replace(" ", " 0x"))
        sandbox.extended(Bind(Path(folder), "/build", writable=True)).run(["sh", "-c", script], "/build")
        lines = _LINE.finditer(Path(folder, "out").read_text())
    for code in kernels:
        kernel, place = [], 0
        while place < len(code) and (line := next(lines, None)):
            again = bytes.fromhex(line[3].replace("0x", "").replace(",", ""))
            # llvm-mc encodes anew what it has read, and drops a literal that would fit the instruction.
            size = len(again) + 4 * (not code.startswith(again, place))
            kernel.append(Instruction(line[1], line[2], code[place : place + size]))
            place += size
        if place != len(code):
            raise CannotMend("llvm-mc cannot read a kernel")
        yield kernel


def _places(kernel: Sequence[Instruction]) -> list[int]:
    return [0, *accumulate(len(each.code) for each in kernel)]


def _branch_targets(kernel: Sequence[Instruction]) -> dict[int, int]:
    places = _places(kernel)
    numbers = {place: number for number, place in enumerate(places)}
    return {
        number: numbers[places[number + 1] + 4 * struct.unpack_from("<h", each.code)[0]]
        for number, each in enumerate(kernel)
        if each.name.startswith(("s_branch", "s_cbranch"))
    }


def _early_users(kernel: Sequence[Instruction]) -> set[int]:
    """Number the instructions that can touch a register while a load into half of it is under way."""
    targets, users = _branch_targets(kernel), set()
    for start, load in enumerate(kernel):
        if "_load" not in load.name or "_d16" not in load.name:
            continue
        loaded, counter = _registers(load.operands.partition(",")[0]), load.counter
        todo, fewest = [(start + 1, 0)], dict[int, int]()
        while todo:
            number, later = todo.pop()  # `later` counts the loads that must end after this one
            if number in users or number == len(kernel) or fewest.get(number, later + 1) <= later:
                continue
            fewest[number], each = later, kernel[number]
            wait = each.name == "s_waitcnt" and re.search(rf"{counter or 'vmcnt'}\((\d+)", each.operands)
            if each.name == "s_endpgm" or (wait and int(wait[1]) <= later):
                continue
            in_order = counter is not None and each.counter == counter
            overwrites = in_order and "_load" in each.name
            if "pc_b64" in each.name or loaded & _registers(
                each.operands.partition(",")[2] if overwrites else each.operands
            ):
                users.add(number)
                continue
            following = [number + 1] * (each.name != "s_branch") + [targets.get(number)]
            todo += [(place, later + in_order) for place in following if place is not None]
    return users


def _with_waits(kernel: Sequence[Instruction], users: set[int]) -> bytes:
    pieces = [
        _WAIT_FOR_LOADS * (number in users) + each.code * (each.name not in _HINTS)
        for number, each in enumerate(kernel)
    ]
    size, places = _places(kernel)[-1], [0, *accumulate(map(len, pieces))]
    if places[-1] > size or any("pc_b64" in each.name for each in kernel):
        raise CannotMend("a kernel has no room, or depends on its own address")
    code = bytearray().join(pieces)
    for number, target in _branch_targets(kernel).items():
        struct.pack_into("<h", code, places[number + 1] - 4, (places[target] - places[number + 1]) // 4)
    return bytes(code) + _CODE_END * ((size - len(code)) // 4)


def _mended_kernels(code: bytes, chip: str, sandbox: Sandbox) -> Iterator[tuple[int, bytes]]:
    """Yield the offset and the new code of each kernel of a code object that lacks a wait."""
    sections, kernels = tables[1] if (tables := read_tables(code)) else [], {}
    for table in (each for each in sections if each.type == SHT_DYNSYM):
        for _, kind, _, number, address, size in SYMBOL.iter_unpack(code[table.offset :][: table.size]):
            if kind & 15 == _FUNCTION:
                start = address - sections[number].address + sections[number].offset
                if _MAY_LOAD_A_HALF.match(kernel := code[start : start + size]):
                    kernels[start] = kernel
    if kernels:
        for start, instructions in zip(
            kernels, _disassemble([*kernels.values()], chip, sandbox), strict=True
        ):
            if users := _early_users(instructions):
                yield start, _with_waits(instructions, users)


def _changes(path: Path, chips: Collection[str], sandbox: Sandbox) -> Iterator[tuple[int, bytes]]:
    if path.suffix == ".hsaco":  # The kernel files that end in .co are assembled by hand.
        if (target := rocblas.target_of_file(path.name)) and target.processor in chips:
            yield from _mended_kernels(path.read_bytes(), target.processor, sandbox)
    elif elf.is_elf(path) and path.suffix != ".co":
        for code in offload.read_code(path, chips):
            for start, kernel in _mended_kernels(code.data, code.target.processor, sandbox):
                if code.place is None:
                    raise CannotMend("it is compressed")
                yield code.place + start, kernel


def add_waits(path: Path, targets: Collection[str], sandbox: Sandbox) -> int:
    """Edit a library or a kernel file in place, for those of `targets` that need it. Count the kernels."""
    chips = [target for target in targets if target.startswith("gfx11")]
    if not chips:
        return 0
    changes = list(_changes(path, [*chips, "gfx11-generic"], sandbox))
    with path.open("r+b") as stream:
        for offset, kernel in changes:
            stream.seek(offset)
            stream.write(kernel)
    return len(changes)
