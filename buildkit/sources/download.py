"""Downloads that are pinned by hash, resume where they were cut, and are kept."""

import shutil
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

import requests
from filelock import FileLock

from buildkit.errors import FetchError
from buildkit.files import sha256_file
from buildkit.redact import redact

_RETRY_STATUS = {408, 429, 500, 502, 503, 504}
_LONGEST_WAIT = 60.0
_ADVICE = "Check the network and run the same command again, or choose another source with --mirror."


def local_path(url: str) -> Path | None:
    return Path(unquote(urlsplit(url).path)) if url.startswith("file://") else None


class _Refused(Exception):
    """This address will not give the file; another may."""


class _TryAgain(Exception):
    def __init__(self, why: str, wait: float = 0.0) -> None:
        super().__init__(why)
        self.wait = wait


@dataclass(frozen=True)
class Downloads:
    """A folder of files named by their sha256."""

    folder: Path
    offline: bool = False
    stall_seconds: float = 120.0
    tries: int = 5
    first_wait: float = 1.0
    certificates: str | None = None  # a file of trusted ones, in place of the default

    def path(self, sha256: str, name: str) -> Path:
        return self.folder / f"{sha256}-{name}"

    def has(self, sha256: str, name: str) -> bool:
        path = self.path(sha256, name)
        return path.is_file() and sha256_file(path) == sha256

    def page(self, url: str, misses: list[str]) -> tuple[str, str]:
        """A page's last address and its text. Without one, the text is empty and `misses` is told why."""
        why = ""
        for attempt in range(self.tries):
            time.sleep(attempt and self.first_wait * 2 ** (attempt - 1))
            try:
                if path := local_path(url):
                    return url, path.read_text(errors="replace")
                response = self._request(url, {"Accept": "text/html"})
                if response.ok:
                    return response.url, response.text
                why = f"the server answered {response.status_code}"
                if response.status_code not in _RETRY_STATUS:
                    break
            except requests.RequestException as error:
                why = f"the connection failed or stalled ({type(error).__name__})"
            except OSError as error:
                why = str(error.strerror or error)
                break
        misses.append(redact(f"{url}: {why}"))
        return url, ""

    def _request(self, url: str, headers: dict[str, str]) -> requests.Response:
        return requests.get(
            url, headers=headers, stream=True, timeout=self.stall_seconds, verify=self.certificates or True
        )

    def get(
        self,
        name: str,
        sha256: str,
        urls: Iterable[str],
        advance: Callable[[int], None] = lambda _: None,
        advice: str = _ADVICE,
    ) -> Path:
        """The file, from the folder or the first of `urls` that has it. `advance` is told of bytes got."""
        path = self.path(sha256, name)
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / f".{sha256}.lock"):
            if self.has(sha256, name):
                advance(path.stat().st_size)
                return path
            if self.offline:
                raise FetchError(
                    f"{name} is not in the cache, or is damaged there, and --offline forbids a download.",
                    "Run `buildkit fetch` with the same options while online.",
                )
            part = path.with_name(f"{path.name}.part")
            refusals = []
            for url in urls:
                try:
                    self._persist(url, part, sha256, advance)
                except _Refused as refusal:
                    refusals.append(redact(f"  {url}: {refusal}"))
                else:
                    return part.replace(path)
        raise FetchError("\n".join([f"Could not download {name}:", *refusals]), advice)

    def _persist(self, url: str, part: Path, sha256: str, advance: Callable[[int], None]) -> None:
        failures = 0
        while True:
            had = part.stat().st_size if part.exists() else 0
            try:
                self._transfer(url, part, had, advance)
                if (found := sha256_file(part)) == sha256:
                    return
                part.unlink()
                wrong = f"wrong content: its sha256 is {found}, and the pin is {sha256}"
                # Only bytes left by an earlier attempt can make a good server's file look wrong.
                raise _TryAgain(wrong) if had else _Refused(wrong)
            except _TryAgain as problem:
                progressed = part.exists() and part.stat().st_size > had + (1 << 20)
                failures = 1 if progressed else failures + 1
                if failures >= self.tries:
                    raise _Refused(f"{problem} ({self.tries} tries)") from problem
                time.sleep(min(_LONGEST_WAIT, max(problem.wait, self.first_wait * 2 ** (failures - 1))))

    def _transfer(self, url: str, part: Path, had: int, advance: Callable[[int], None]) -> None:
        if path := local_path(url):
            if not path.is_file():
                raise _Refused("there is no such file")
            advance(shutil.copyfile(path, part).stat().st_size)
            return
        headers = {"Accept-Encoding": "identity", **({"Range": f"bytes={had}-"} if had else {})}
        try:
            with self._request(url, headers) as response:
                status = response.status_code
                if status == 416 and had:
                    return
                if status in _RETRY_STATUS:
                    after = response.headers.get("Retry-After", "")
                    raise _TryAgain(f"the server answered {status}", float(after) if after.isdigit() else 0)
                if status not in (200, 206):
                    raise _Refused(f"the server answered {status}")
                with part.open("ab" if status == 206 else "wb") as stream:
                    for block in response.iter_content(1 << 16):
                        stream.write(block)
                        advance(len(block))
        except (requests.ConnectionError, requests.Timeout) as error:
            raise _TryAgain(f"the connection failed or stalled ({type(error).__name__})") from error
        except requests.exceptions.ChunkedEncodingError as error:
            raise _TryAgain("the download was cut") from error
        except requests.RequestException as error:
            raise _Refused(str(error)) from error
