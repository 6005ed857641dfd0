format: 1

# The processors for which HIP accepts each generic target. LLVM also puts gfx1152 and gfx1153 in
# gfx11-generic, but HIP 6.4.3's own table (hip_code_object.cpp) leaves them out.
generic:
  gfx9-generic: [gfx900, gfx902, gfx904, gfx906, gfx909, gfx90c]
  gfx9-4-generic: [gfx942, gfx950]
  gfx10-1-generic: [gfx1010, gfx1011, gfx1012, gfx1013]
  gfx10-3-generic: [gfx1030, gfx1031, gfx1032, gfx1033, gfx1034, gfx1035, gfx1036]
  gfx11-generic: [gfx1100, gfx1101, gfx1102, gfx1103, gfx1150, gfx1151]
  gfx12-generic: [gfx1200, gfx1201]

# The kernel retries page faults on these by default (amdgpu_gmc.c), so they start in xnack+ mode.
# Every other GPU starts in xnack-.
xnack_on: [gfx902, gfx904, gfx909, gfx90c]

# The low byte of a code object's e_flags (LLVM's AMDGPUUsage).
machine:
  {
    gfx701: 0x23, gfx801: 0x28, gfx802: 0x29, gfx803: 0x2a, gfx810: 0x2b,
    gfx900: 0x2c, gfx902: 0x2d, gfx904: 0x2e, gfx906: 0x2f, gfx908: 0x30, gfx909: 0x31,
    gfx90a: 0x3f, gfx90c: 0x32, gfx942: 0x4c, gfx950: 0x4f,
    gfx1010: 0x33, gfx1011: 0x34, gfx1012: 0x35, gfx1013: 0x42,
    gfx1030: 0x36, gfx1031: 0x37, gfx1032: 0x38, gfx1033: 0x39, gfx1034: 0x3e, gfx1035: 0x3d, gfx1036: 0x45,
    gfx1100: 0x41, gfx1101: 0x46, gfx1102: 0x47, gfx1103: 0x44,
    gfx1150: 0x43, gfx1151: 0x4a, gfx1152: 0x55, gfx1153: 0x58, gfx1200: 0x48, gfx1201: 0x4e,
    gfx9-generic: 0x51, gfx10-1-generic: 0x52, gfx10-3-generic: 0x53, gfx11-generic: 0x54,
    gfx12-generic: 0x59, gfx9-4-generic: 0x5f,
  }
