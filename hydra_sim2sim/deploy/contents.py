"""Read the files of bundles and runs, each as a `PolicySpec` with its joints named."""

import functools
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hydra_sim2sim.deploy import discovery
from hydra_sim2sim.deploy.discovery import ENV, ONNX, TORCHSCRIPT, Files, PathLike, absolute, bundle_folder, find_files
from hydra_sim2sim.deploy.formats import policy_yaml, recorded
from hydra_sim2sim.deploy.names import with_names
from hydra_sim2sim.deploy.reading import Format, Reading
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.compare import compare_specs
from hydra_sim2sim.policy.spec import UNCLIPPED, PolicySpec
from hydra_sim2sim.report import Report, combine
from hydra_sim2sim.runs import Run, open_run
from hydra_sim2sim.text import short

_Reader = Callable[[Format, Path], Reading]


@dataclass(frozen=True)
class Contents:
    """What one path says of a policy.

    Attributes:
        folder: The bundle's folder.
        specs: One for each file that was read: training's first, then the network, then the runners' configs.
        report: What was read and what was not, and what is wrong with a file whatever the others say.
        network: The ONNX or TorchScript file, if there is one or a config names one.
        is_deployed: Whether it holds an ONNX file or a runner's config.
    """

    folder: Path
    specs: tuple[PolicySpec, ...]
    report: Report
    network: Path | None
    is_deployed: bool

    @property
    def is_unrelated(self) -> bool:
        """Whether it holds no network and no runner's config, nor one of a fork."""
        return not (self.is_deployed or any(each.startswith(discovery.FORK) for each in self.report.not_read.values()))

    def checked(self) -> Report:
        """Compare the files with each other, and add what is wrong with each alone."""
        return combine(self.report, compare_specs(self.specs))


def read_bundles(*paths: PathLike, joints: Sequence[str] = (), around: bool = False) -> list[Contents]:
    """Read several bundles, runs or files that are to be compared. Each one's files help to name the others' joints.

    Args:
        paths: Folders or files.
        joints: The joints of the robot's model, in its order. They tell which robot a file without names is for.
        around: Whether a file stands for the whole bundle that it lies in.

    Raises:
        Sim2SimError: A path does not exist, or a file in a known format is damaged.
    """
    found = [find_files(_existing(path), around=around) for path in paths]
    return _contents([discovery.with_subfolders(each) if around or not each.named else each for each in found], joints)


def read_bundle(path: PathLike, *, joints: Sequence[str] = (), around: bool = False) -> Contents:
    """Read one bundle, run or file. `read_bundles` has the arguments."""
    return read_bundles(path, joints=joints, around=around)[0]


def read_each(paths: Iterable[PathLike]) -> list[Contents]:
    """Read each bundle that some of these files belong to, once and apart from the others, as a commit hook needs."""
    folders: dict[Path, dict[Path, None]] = {}
    for path in paths:
        for file in discovery.built_on(path) or [_existing(path)]:
            folders.setdefault(bundle_folder(file), {})[file] = None
    read, found = functools.cache(_read_file), []
    for folder, named in folders.items():
        files = discovery.scan(folder, named)
        whole = discovery.chosen(files)
        apart = [file for file in named if file in files.formats and file not in whole.formats]
        rest = {file: kind for file, kind in files.formats.items() if file in whole.formats or file not in named}
        sides = [discovery.chosen(replace(files, formats=rest | {file: files.formats[file]}), file) for file in apart]
        whole = replace(whole, passed_over={k: v for k, v in whole.passed_over.items() if k not in apart})
        sides += [discovery.with_subfolders(whole) if whole.is_deployed else whole] if len(apart) < len(named) else []
        found += [_contents([side], (), read)[0] for side in sides]
    return found


def read_training(run: Run, joints: Sequence[str] = ()) -> Contents:
    """Read all that training left in a run's folder: its record, its `env.yaml` and its ONNX export.

    Args:
        run: The run. An export of it that cannot be read is listed as not read.
        joints: The robot's joints, for a config that has only name patterns.
    """
    return _contents([discovery.training_files(absolute(run.folder))], joints, run=run)[0]


def training_specs(run: Run, joints: Sequence[str] = ()) -> list[PolicySpec]:
    """Give a spec for each file that `read_training` reads."""
    return list(read_training(run, joints).specs)


def _read_file(kind: Format, file: Path) -> Reading:
    return kind.read(file)


def _existing(path: PathLike) -> Path:
    if not absolute(path).exists():
        raise Sim2SimError(f"{short(path)} does not exist. Give a run, a bundle, or a file of one.")
    return absolute(path)


def _contents(
    sides: list[Files], joints: Sequence[str], read: _Reader = _read_file, run: Run | None = None
) -> list[Contents]:
    opened = [_open(files, read, run) for files in sides]
    named = with_names([readings for _, readings, _ in opened], joints)
    trained = [[each for each in side if each.spec.from_training] for side in named]
    found = []
    for files, (network, _, unread), side, own in zip(sides, opened, named, trained, strict=True):
        vouching = own or [each for others in trained for each in others]
        export = next((each for each in vouching if each.graph and network in (each.file, None)), None)
        specs = tuple(replace(_clipped(each, export), network=str(network) if network else None) for each in side)
        titles = dict(entry for each in side for entry in ((each.file, each.spec.format), *each.also_read.items()))
        findings = tuple(fault for each in side for fault in (*each.findings, *each.review(each.spec, vouching)))
        report = Report(findings, (), titles, {file: reason for file, reason in unread.items() if file not in titles})
        found.append(Contents(files.folder, specs, report, network, files.is_deployed))
    return found


def _open(files: Files, read: _Reader, run: Run | None) -> tuple[Path | None, list[Reading], dict[Path, str]]:
    """Give the network, the files' readings with the one that is played last, and why any other file is not read.

    That is the named config, or else a runner's, which the robot reads rather than a `policy.yaml`.
    The network is the one that was named, or that a config names, or else the only ONNX or TorchScript file.
    """
    run = run or (open_run(files.run) if files.run else None)
    readings = recorded.read(run) if run else []
    readings += [read(kind, file) for file, kind in files.formats.items() if kind is ENV]
    ranked = sorted(
        files.configs, key=lambda file: (file == files.named, files.formats[file] is not policy_yaml.FORMAT)
    )
    configs = [read(files.formats[file], file) for file in ranked]
    exports = [file for file, kind in files.formats.items() if kind is ONNX]
    scripts = [file for file, reason in files.passed_over.items() if reason == TORCHSCRIPT]
    named = [file for file in (*exports, *scripts) if file == files.named]
    candidates = [*named, *map(_network_of, reversed(configs)), *exports, *(scripts if len(scripts) == 1 else ())]
    unread = dict.fromkeys(exports, "a config names another network")
    if network := next(filter(None, candidates), None):
        if not os.path.lexists(network):
            place = next(each.spec.place("network") for each in configs if _network_of(each) == network)
            raise Sim2SimError(f"{place}: {short(network)} does not exist. Correct `network`, or leave it out.")
        unread[network] = TORCHSCRIPT if network.exists() else "it is a link to nothing"
        exports = [network] if network.suffix.lower() == ".onnx" and network.is_file() else exports
    for file in exports:
        try:
            readings.append(read(ONNX, file))
        except Sim2SimError as error:
            if configs or named or not (run or readings):  # A run is not damaged by an export that nothing deploys.
                raise
            unread[file] = str(error).removeprefix(f"Cannot read {short(file)}").lstrip(": ")
    return network, readings + configs, files.passed_over | unread


def _network_of(config: Reading) -> Path | None:
    """The network that a config names. Only a script knows the root of its path, so look beside the config too."""
    named = Path(config.spec.network or "")
    beside = (file for file in (config.file.parent / named, config.file.parent / named.name) if file.is_file())
    return named if config.spec.network and config.spec.format == policy_yaml.FORMAT.title else next(beside, None)


def _clipped(own: Reading, export: Reading | None) -> PolicySpec:
    """A clip at the network's end acts on the robot as one in the runner's config does, and is cited where it binds."""
    spec, joints, clips = own.spec, list(own.spec.joints or ()), export.graph.clips if export and export.graph else ()
    is_deployed = not spec.from_training or (own.graph and any(joint.action_clip for joint in joints))
    if not (export and is_deployed and joints and len(clips) == len(joints)):
        return spec
    for index, (joint, clip) in enumerate(zip(joints, clips, strict=True)):
        low, high = joint.output_clip or UNCLIPPED
        if (narrowed := (max(low, clip[0]), min(high, clip[1]))) != (low, high):
            places = {**joint.places, "output_clip": short(export.file)}
            joints[index] = replace(joint, output_clip=narrowed, places=places)
    return replace(spec, joints=tuple(joints))
