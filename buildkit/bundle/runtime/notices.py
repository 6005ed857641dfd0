"""The record of where each shipped file came from, with the licence texts."""

import json
import re

from buildkit.bundle.runtime.contents import Contents
from buildkit.bundle.runtime.source import LibrarySource

FORMAT = 1


def notices(contents: Contents, source: LibrarySource, thinned: bool) -> dict[str, bytes]:
    """Files for the wheel's .dist-info folder."""
    texts: dict[str, bytes] = {}
    packages: dict[str, dict[str, object]] = {}
    files: dict[str, list[dict[str, str]]] = {}
    for file in contents.files:
        origin = source.package_of(file.inside)
        key = origin.name if origin else file.inside
        if key not in packages:
            found = {
                f"licenses/{name}": path.read_bytes() for name, path in source.licences(file.inside).items()
            }
            stated = re.findall(rb"(?m)^License: *(\S.*?) *$", b"\n".join(found.values()))
            texts |= found
            packages[key] = {
                "package": origin and origin.name,
                "version": origin and origin.version,
                "source": origin and origin.source,
                "licenses": sorted({name.decode(errors="replace") for name in stated}),
                "license_files": sorted(found),
                "files": files.setdefault(key, []),
            }
        files[key].append({"file": file.member, "from": file.inside, "original_sha256": file.sha256})
    record = {"format": FORMAT, "thinned": thinned, "packages": list(packages.values())}
    return {**texts, "libraries.json": json.dumps(record, indent=1).encode() + b"\n"}
