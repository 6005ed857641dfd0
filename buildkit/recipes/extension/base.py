"""The steps that all extensions share."""

from dataclasses import asdict
from functools import partial

from packaging.utils import parse_wheel_filename
from packaging.version import Version

from buildkit.engine.build import Build, Step
from buildkit.engine.recipe import Recipe
from buildkit.engine.spec import Spec
from buildkit.recipes.extension import label, project, site, tools, trial
from buildkit.recipes.extension.method import Method
from buildkit.redact import redact


class Extension(Recipe):
    """It sees torch only as a wheel, so one from a bundle serves as well as one built in the same run."""

    needs: tuple[str, ...] = ("torch",)
    disk_bytes = 2 << 30  # mostly torch and its libraries, unpacked

    def method(self, spec: Spec) -> Method:
        raise NotImplementedError

    def flags(self, spec: Spec) -> dict[str, str]:
        return {name: redact(value) for name, value in tools.settings(spec, self.method(spec)).items()}

    def steps(self, spec: Spec) -> list[Step]:
        method = self.method(spec)
        inputs = (asdict(method), tools.settings(spec, method), tools.scripts())
        after = tuple((name, "wheel") for name in spec.all_needs)
        return [
            Step("unpack", site.fill, outputs=site.OUTPUTS, after=after),
            Step("wheel", partial(self._wheel, method), inputs, ("wheels/*.whl",)),
        ]

    def _wheel(self, method: Method, build: Build) -> None:
        spec, out = build.spec, build.host(build.fresh_wheels())
        made = project.build_wheel(build, method)
        trial.check(build, method, made)
        pins = {name: str(parse_wheel_filename(site.wheel_of(build, name).name)[1]) for name in spec.needs}
        wheel = label.relabel(made, spec.name, spec.local_version, pins, method.requires, out)
        made.unlink()
        if (version := parse_wheel_filename(wheel.name)[1].public) != Version(spec.version).public:
            build.reporter.notice(f"{spec.name} was planned as {spec.version}, but its source is {version}.")
