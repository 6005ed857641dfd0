"""From raw wheels to the finished ones in a bundle."""

import json
import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from filelock import FileLock
from packaging.version import InvalidVersion, Version

from buildkit.binaries import elf
from buildkit.binaries.targets import devices_for
from buildkit.bundle import wheelfile
from buildkit.bundle.runtime import bridge, raw
from buildkit.bundle.runtime.cache import Cache
from buildkit.bundle.runtime.catalogue import LIBRARIES, Catalogue, rules
from buildkit.bundle.runtime.contents import Contents, contents_of, version_of
from buildkit.bundle.runtime.notices import notices
from buildkit.bundle.runtime.pack import pack
from buildkit.bundle.runtime.relink import relink
from buildkit.bundle.runtime.source import LibrarySource
from buildkit.bundle.runtime.startup import calling_hook, hook_files
from buildkit.engine.sandbox import Sandbox
from buildkit.errors import BuildError, InputError
from buildkit.files import replacing
from buildkit.gpus import Selection
from buildkit.toolchains.managed import Root

_REVISION = 2  # raise it when the same inputs would give a different wheel


@dataclass(frozen=True)
class _Assembly:
    catalogue: Catalogue
    cache: Cache
    targets: Sequence[str]
    thin: bool
    local_version: str
    sandbox: Sandbox | None
    selection: Selection | None
    on_step: Callable[[str], None]

    def pin(self, wheel: str) -> str:
        return f"{wheel}=={version_of(self.catalogue, wheel, self.local_version)}"

    def _has_hook(self, wheel: str) -> bool:
        return any(fnmatchcase(each.soname, rules()["hook_with"]) for each in self.catalogue.held_by(wheel))

    def runtime_wheel(self, contents: Contents) -> Path:
        source, cut_to = self.catalogue.source, self.targets if self.thin else ()
        slot = f"{contents.name}-{self.local_version}"

        def make_payload(work: Path) -> Path:
            self.on_step(f"Packing {contents.name}")
            return pack(contents, source, cut_to, work, self.sandbox)

        inputs = [_REVISION, contents.version, [asdict(file) for file in contents.files], cut_to]
        payload = self.cache.result(f"{slot}-payload", inputs, make_payload)
        hook = hook_files(self.targets, self.selection) if self._has_hook(contents.name) else {}
        record = notices(contents, source, self.thin)
        platform = raw.platform_of(
            (elf.read(source.on_host(file.inside)), file.links) for file in contents.files if file.links
        )
        requires = [self.pin(wheel) for wheel in contents.uses]

        def finish(work: Path) -> Path:
            with wheelfile.open_wheel(payload) as wheel:
                added = {f"{wheel.dist_info}/{name}": text for name, text in record.items()}
                return wheelfile.rewrite(wheel, work, platform, requires, {**hook, **added})

        return self.cache.result(slot, [inputs, hook, record, platform, requires], finish)

    def _binaries(self, path: Path) -> dict[str, raw.Binary]:
        """What a wheel's binaries link. Unpacking torch takes seconds, so the answer is kept."""

        def read(work: Path) -> Path:
            with wheelfile.open_wheel(path) as wheel:
                files = raw.extract_binaries(wheel, work / "x")
            found = {member: asdict(raw.Binary.read(file)) for member, file in files.items()}
            (work / "links.json").write_text(json.dumps(found, default=sorted))
            return work / "links.json"

        slot = f"{path.name.partition('-')[0]}-{self.local_version}-links"
        fields = list(elf.Summary.__dataclass_fields__)
        kept = self.cache.result(slot, [_REVISION, fields, bridge.SYMBOLS, self.cache.digest(path)], read)
        return {
            member: raw.Binary(elf.Summary(**values["summary"]), tuple(values["bridgeable"]))
            for member, values in json.loads(kept.read_bytes()).items()
        }

    def finished_wheel(
        self, path: Path, own: raw.Provider, others: Sequence[raw.Provider]
    ) -> tuple[Path, set[str]]:
        """The wheel, and the runtime wheels that it links."""
        binaries = self._binaries(path)
        changes = raw.plan_changes(own, binaries, others, self.catalogue)
        for provider in changes.providers.values():
            self._check_same_toolchain(provider)
        requires = [*map(self.pin, sorted(changes.runtime))]
        requires += [f"{each.name}=={each.version}" for each in changes.providers.values()]
        platform = raw.platform_of((each.summary, changes.links[name]) for name, each in binaries.items())

        def make(work: Path) -> Path:
            self.on_step(f"Relinking {own.name}")
            with wheelfile.open_wheel(path) as wheel:
                files = {member: wheel.extract(member, work / "x" / member) for member in binaries}
                changed = {
                    member: file
                    for member, file in files.items()
                    if relink(file, changes.links[member], self.sandbox)
                }
                calls = calling_hook(wheel) if any(map(self._has_hook, changes.runtime)) else {}
                return wheelfile.rewrite(wheel, work, platform, requires, {**changed, **calls})

        links = {member: asdict(each) for member, each in changes.links.items()}
        inputs = [_REVISION, path.name, self.cache.digest(path), links, requires, platform]
        return self.cache.result(f"{own.name}-{self.local_version}", inputs, make), changes.runtime

    def _check_same_toolchain(self, provider: raw.Provider) -> None:
        for requirement in provider.requires:
            name = requirement.partition("==")[0]
            if self.catalogue.held_by(name) and requirement != self.pin(name):
                raise BuildError(
                    f"{provider.name} needs {requirement}, but this build has {self.pin(name)}.",
                    "Use the toolchain and targets that made the bundle, or build all of it again.",
                )

    def publish(self, wheel: Path, out: Path) -> Path:
        path = out / wheel.name
        if not (path.is_file() and self.cache.digest(path) == self.cache.digest(wheel)):
            with replacing(path) as scratch:
                shutil.copyfile(wheel, scratch)
        return path


def _finished_before(wheels: Iterable[Path], rebuilt: set[str]) -> list[raw.Provider]:
    providers = []
    for path in wheels:
        # A damaged wheel that nothing links must not stop the run that would replace it.
        with suppress(BuildError):
            providers.append(raw.Provider.read(path))
    return [each for each in providers if each.name not in rebuilt and LIBRARIES not in each.folders.values()]


def _managed_source(root: Root, cache: Cache) -> LibrarySource:
    inputs = [root.path.name, bridge.SOURCE.read_text("utf-8"), bridge.SYMBOLS]
    built = cache.result("bridge", inputs, lambda work: bridge.build(work, Sandbox(root.path)))
    return LibrarySource(root.path, package_of=root.package_of, added={f"/usr/lib/{bridge.SONAME}": built})


def make_self_contained(
    raw_wheels: Sequence[Path],
    root: Root | LibrarySource,
    targets: Sequence[str],
    out: Path,
    scratch: Path,
    *,
    thin: bool = True,
    local_version: str = "",
    sandbox: Sandbox | None = None,
    beside: Iterable[Path] | None = None,
    selection: Selection | None = None,
    on_step: Callable[[str], None] = lambda _: None,
) -> list[Path]:
    """Write into `out` each raw wheel, finished, then the runtime wheels they need. Return their paths.

    `beside` are finished wheels whose libraries the raw ones may link; by default those already in `out`.
    Nothing in `out` is deleted. patchelf runs in `sandbox`: by default the managed root's, and for any other
    source the host's. `selection` tells the start-up hook of forced targets and the user's profiles.
    `scratch` keeps results by content, and may be shared by all bundles.
    """
    targets = sorted({str(device) for device in devices_for(targets)})
    local_version = local_version or ".".join(target.partition(":")[0] for target in targets)
    try:
        local_version = str(Version(f"0+{local_version}").local)
    except InvalidVersion as error:
        raise InputError(
            f"{local_version!r} is not a local version.", "Use letters, digits and dots."
        ) from error
    owns = [raw.Provider.read(path) for path in raw_wheels]
    earlier = sorted(out.glob("*.whl")) if beside is None else beside
    providers = [*owns, *_finished_before(earlier, {own.name for own in owns})]
    scratch = scratch.absolute()
    scratch.mkdir(parents=True, exist_ok=True)
    with FileLock(scratch / "lock"):
        cache = Cache(scratch)
        try:
            if isinstance(root, Root):
                sandbox = sandbox or Sandbox(root.path)
                root = _managed_source(root, cache)
            catalogue = Catalogue(root, cache.digest)
            assembly = _Assembly(catalogue, cache, targets, thin, local_version, sandbox, selection, on_step)
            done = [assembly.finished_wheel(*each, providers) for each in zip(raw_wheels, owns, strict=True)]
            needed: dict[str, Contents] = {}
            todo = [name for _, names in done for name in names]
            while todo:
                if (name := todo.pop()) not in needed:
                    needed[name] = contents_of(catalogue, name, targets, local_version)
                    todo += needed[name].uses
            wheels = [wheel for wheel, _ in done] + [
                assembly.runtime_wheel(needed[name]) for name in sorted(needed)
            ]
            return [assembly.publish(wheel, out) for wheel in wheels]
        finally:
            cache.save()
