"""Unpacking source archives, without letting one write or point outside its folder."""

import lzma
import stat
import tarfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from buildkit.errors import FetchError, HostError
from buildkit.files import remove_tree


def _refuse(archive: Path, why: str) -> FetchError:
    return FetchError(f"{archive.name} is refused: {why}.", "Get the source from its authors again.")


def _check_name(archive: Path, name: str) -> None:
    if name.startswith("/") or ".." in PurePosixPath(name).parts:
        raise _refuse(archive, f"its entry {name!r} leads outside the folder")


def _untar(archive: Path, folder: Path) -> None:
    if not hasattr(tarfile, "data_filter"):
        raise HostError(
            "This Python cannot unpack archives safely.", "Use 3.10.12, 3.11.4 or a later release."
        )

    def checked(member: tarfile.TarInfo, path: str) -> tarfile.TarInfo:
        _check_name(archive, member.name)
        return tarfile.data_filter(member, path)

    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter=checked)


def _unzip(archive: Path, folder: Path) -> None:
    with zipfile.ZipFile(archive) as zipped:
        links = []
        for entry in zipped.infolist():
            _check_name(archive, entry.filename)
            mode = entry.external_attr >> 16
            if stat.S_ISLNK(mode):
                links.append((folder / entry.filename, zipped.read(entry).decode()))
            else:
                Path(zipped.extract(entry, folder)).chmod(0o755 if entry.is_dir() or mode & 0o100 else 0o644)
        # Last, so that nothing is written through one.
        for path, target in links:
            if not path.parent.resolve().is_relative_to(folder.resolve()):
                raise _refuse(archive, f"its link {path.name!r} lies outside the folder")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(target)


def unpack(archive: Path, destination: Path, *, strip: bool = True) -> None:
    """Unpack into `destination`. With `strip`, a single top folder is left out."""
    scratch = destination.with_name(f"{destination.name}.unpacking")
    remove_tree(scratch)
    scratch.mkdir(parents=True)
    try:
        (_untar if tarfile.is_tarfile(archive) else _unzip)(archive, scratch)
        entries = list(scratch.iterdir())
        lone = strip and len(entries) == 1 and entries[0].is_dir() and not entries[0].is_symlink()
        top = entries[0] if lone else scratch
        for link in (path for path in top.rglob("*") if path.is_symlink()):
            if not link.resolve().is_relative_to(top.resolve()):
                raise _refuse(archive, f"its link {str(link.relative_to(top))!r} points outside the folder")
        destination.mkdir(exist_ok=True)
        for entry in top.iterdir():
            remove_tree(destination / entry.name)
            entry.rename(destination / entry.name)
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, lzma.LZMAError, zlib.error) as error:
        raise _refuse(archive, str(error)) from error
    finally:
        remove_tree(scratch)
