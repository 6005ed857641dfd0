"""Load a library, and ask ROCm's own comgr for a device's code in each bundle that it registers.

Run inside the toolchain as: lookup.py RUNTIME LIBRARY TARGET [FUNCTION]. Prints JSON.
"""

import ctypes as c
import hashlib
import json
import struct
import sys


class Query(c.Structure):
    _fields_ = (("isa", c.c_char_p), ("size", c.c_size_t), ("offset", c.c_uint64))


def size_of(address):
    position, end = 32, 0
    for _ in range(struct.unpack("<Q", c.string_at(address + 24, 8))[0]):
        offset, size, length = struct.unpack("<QQQ", c.string_at(address + position, 24))
        position, end = position + 24 + length, max(end, offset + size)
    return end


def segments_hash(code):
    """Hash what a loader maps of a code object, after the ELF header."""
    (count,) = struct.unpack_from("<H", code, 56)
    segments = [struct.unpack_from("<IIQQQQ", code, 64 + 56 * index) for index in range(count)]
    parts = (code[max(offset, 64) : offset + size] for _, _, offset, _, _, size in segments)
    return hashlib.sha256(b"".join(parts)).hexdigest()


def code_hash(comgr, address, target):
    fatbin_kind, data = 0x10, c.c_uint64()
    query = Query(f"amdgcn-amd-amdhsa--{target}".encode())
    assert comgr.amd_comgr_create_data(fatbin_kind, c.byref(data)) == 0
    assert comgr.amd_comgr_set_data(data, c.c_size_t(size_of(address)), c.c_void_p(address)) == 0
    assert comgr.amd_comgr_lookup_code_object(data, c.byref(query), c.c_size_t(1)) == 0
    comgr.amd_comgr_release_data(data)
    return segments_hash(c.string_at(address + query.offset, query.size)) if query.size else None


def main(runtime_path, library_path, target, function=None):
    runtime = c.CDLL(runtime_path, c.RTLD_GLOBAL)
    library = c.CDLL(library_path)
    comgr = c.CDLL("libamd_comgr.so.3")
    addresses = (c.c_void_p * c.c_int.in_dll(runtime, "bundle_count").value).in_dll(runtime, "bundles")
    hashes = [code_hash(comgr, address, target) for address in addresses]
    print(json.dumps({"hashes": hashes, "answer": library[function]() if function else None}))


if __name__ == "__main__":
    main(*sys.argv[1:])
