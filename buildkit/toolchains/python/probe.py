"""Run by another interpreter, perhaps a very old one, to describe itself."""

import json
import os
import platform
import sys
import sysconfig

if __name__ == "__main__":
    facts = {
        "version": ".".join(platform.python_version_tuple()[:2]),
        "implementation": platform.python_implementation(),
        "abiflags": getattr(sys, "abiflags", ""),
        "platform": sysconfig.get_config_var("SOABI") or "",
        "executable": os.path.realpath(getattr(sys, "_base_executable", sys.executable)),
        "stdlib": os.path.dirname(os.__file__),
        "platlibdir": getattr(sys, "platlibdir", "lib"),
        "extensions": next((path for path in sys.path if path.endswith("lib-dynload")), ""),
        "include": sysconfig.get_path("include", "posix_prefix"),
    }
    sys.stdout.write(json.dumps(facts))
