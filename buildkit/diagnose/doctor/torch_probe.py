"""Prints which torch this Python has, as JSON, without importing it: the import may be what is broken."""

import importlib.util
import json
import runpy
from pathlib import Path

if __name__ == "__main__":
    spec = importlib.util.find_spec("torch")
    found = None
    if spec and spec.origin:
        values = runpy.run_path(str(Path(spec.origin).with_name("version.py")))
        found = {"version": values["__version__"], "hip": values.get("hip"), "cuda": values.get("cuda")}
    print(json.dumps(found))
