#!/usr/bin/env python
import sys
from pathlib import Path

template = Path("interface_hip/zgetrf.hip.cpp").read_text()
Path("interface_hip/dgetrf.hip.cpp").write_text(template.replace("zgetrf", "dgetrf"))
Path(sys.argv[1]).write_text("set( libmagma_all\ninterface_hip/dgetrf.hip.cpp\n)\n")
