from pathlib import Path

kernel = "__global__ void fill(int* out) { *out = 1; }"
Path("third_party/hipified.hip").write_text(f"#include <hip/hip_runtime.h>\n{kernel}\n")
