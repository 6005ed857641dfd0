"""A file of a Python package index, pinned by hash: a source distribution, or a pure wheel."""

from dataclasses import dataclass, replace
from pathlib import Path

from buildkit.errors import FetchError
from buildkit.redact import redact
from buildkit.sources import archives
from buildkit.sources.base import Fetcher, Source
from buildkit.sources.pip_index import PipSettings


@dataclass(frozen=True)
class PypiSource(Source):
    project: str
    version: str
    filename: str
    sha256: str

    def describe(self) -> dict[str, object]:
        return {"kind": "pypi", **vars(self)}

    def _path(self, fetcher: Fetcher) -> Path:
        downloads = fetcher.downloads
        if fetcher.offline or downloads.has(self.sha256, self.filename):
            return downloads.get(self.filename, self.sha256, ())
        settings, misses = PipSettings.load(), list[str]()
        downloads = replace(downloads, certificates=settings.certificates)
        urls = settings.urls(self.project, self.filename, downloads, misses)
        try:
            return downloads.get(self.filename, self.sha256, urls)
        except FetchError as error:
            raise FetchError(
                redact("\n  ".join([error.cause, *misses])),
                "Check the name, the hash, the network and the index that `pip config list` shows.",
            ) from None

    def fetch(self, fetcher: Fetcher) -> None:
        self._path(fetcher)

    def unpack(self, fetcher: Fetcher, destination: Path) -> None:
        archives.unpack(self._path(fetcher), destination, strip=not self.filename.endswith(".whl"))
