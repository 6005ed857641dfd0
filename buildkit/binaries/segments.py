"""The order of a binary's program headers."""

from pathlib import Path

from buildkit.binaries.image import PT_INTERP, PT_LOAD, SEGMENT, open_image

_PT_PHDR = 6
_RANK = {_PT_PHDR: 0, PT_INTERP: 1, PT_LOAD: 2}


def list_loads_first(path: Path) -> None:
    """Edit `path` in place so that its headers stand as a linker writes them.

    patchelf sorts them by address. PyTorch's unwinder takes a library to end with the last segment that is
    listed before the unwind table, so it would find no code there and give empty C++ stack traces.
    """
    with open_image(path) as image:
        at = image.header.segments_at
        segments = sorted(image.segments, key=lambda segment: _RANK.get(segment.type, len(_RANK)))
    with path.open("r+b") as stream:
        stream.seek(at)
        stream.writelines(SEGMENT.pack(*segment) for segment in segments)
