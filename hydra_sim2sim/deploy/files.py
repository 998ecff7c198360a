"""Which files of a run or bundle describe its policy, and which reader each needs."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from hydra_sim2sim.deploy.description import Description
from hydra_sim2sim.deploy.readers import env_yaml, onnx_policy, recorded, rl_gym, rl_sar, unitree
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs.readers import sidecar
from hydra_sim2sim.text import short
from hydra_sim2sim.values.documents import read_text

Reader = Callable[[Path], Description]

SUBFOLDERS = ("params", "exported")
_RUNNERS = (unitree, rl_sar, rl_gym)
_USUAL_NAMES = ("deploy.yaml", "config.yaml", "policy.onnx")
_ONE_OF_SEVERAL = "it is one of several of its kind here; name it to check it"


@dataclass
class Files:
    """What a path holds."""

    training: dict[Path, Reader] = field(default_factory=dict)
    networks: dict[Path, Reader] = field(default_factory=dict)
    configs: dict[Path, Reader] = field(default_factory=dict)
    """The files that a runner reads. One with the usual name comes last, and so wins where files are merged."""
    passed_over: dict[Path, str] = field(default_factory=dict)
    """Files that look like a part of the bundle and are not read, each with the reason."""

    @property
    def is_bundle(self) -> bool:
        return bool(self.networks or self.configs or _ONE_OF_SEVERAL in self.passed_over.values())

    @property
    def readers(self) -> dict[Path, Reader]:
        return self.training | self.networks | self.configs


def is_bundle(path: str | os.PathLike[str]) -> bool:
    """Whether a path is an ONNX file or a runner's config, or a folder with one."""
    return find_files(path).is_bundle


def names_a_bundle(path: str | os.PathLike[str]) -> bool:
    """Whether a source run's path means a bundle. A recorded run's folder means the run, even with an export in it."""
    files = find_files(path)
    return files.is_bundle and recorded.read not in files.training.values()


def bundle_folder(path: str | os.PathLike[str]) -> Path:
    """The folder of the bundle that a path is, or is a part of."""
    start = _absolute(path)
    folder = start if start.is_dir() else start.parent
    return folder.parent if folder.name in SUBFOLDERS else folder


def find_files(path: str | os.PathLike[str]) -> Files:
    """The file that was named, or those in a folder and in its `params/` and `exported/`."""
    start, files = _absolute(path), Files()
    try:
        if start.is_dir():
            inside = [file for name in ("", *SUBFOLDERS) for file in sorted((start / name).glob("[!.]*"))]
            for file in inside:
                _sort(file, files, named=False)
            files.training |= dict.fromkeys(sidecar.find(start), recorded.read)
        elif start.exists():
            _sort(start, files, named=True)
    except OSError as error:
        raise Sim2SimError(f"Cannot read {short(start)}: {error.strerror}.") from None
    _keep_one_policy(files.networks, files.passed_over)
    if not files.training:  # A run has one policy, so every config beside it is for that one.
        _keep_one_policy(files.configs, files.passed_over)
    files.configs = dict(sorted(files.configs.items(), key=lambda entry: entry[0].name.lower() in _USUAL_NAMES))
    return files


def files_around(path: str | os.PathLike[str]) -> Files:
    """The whole bundle that a path belongs to. A file that is named takes the place of the others of its kind."""
    files, named = find_files(bundle_folder(path)), find_files(path)
    for group, chosen in ((files.networks, named.networks), (files.configs, named.configs)):
        if _absolute(path).is_file():
            for file in [file for file in group if file not in chosen and group[file] in chosen.values()]:
                del group[file]
            group.update(chosen)
    files.passed_over = {file: reason for file, reason in files.passed_over.items() if file not in files.readers}
    return files


def built_on(path: str | os.PathLike[str]) -> list[Path]:
    """The configs in other folders that a file is a part of: rl_sar's policies, for their robot's `base.yaml`."""
    file = _absolute(path)
    depths = range(1, 4) if file.name == rl_sar.BASE else ()
    below = [config for depth in depths for config in sorted(file.parent.glob("*/" * depth + "config.yaml"))]
    return [config for config in below if rl_sar.read in find_files(config).configs.values()]


def _absolute(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100 (resolve() would leave a linked bundle)


def _sort(file: Path, files: Files, named: bool) -> None:
    name, suffix = file.name.lower(), file.suffix.lower()
    is_env = file.stem.lower() == "env"
    if suffix == ".onnx" and (file.is_file() or not file.exists()):
        files.networks[file] = onnx_policy.read
    elif named and suffix == ".json" and name.startswith("run_config"):
        files.training[file] = recorded.read
    elif suffix in (".yaml", ".yml") and not file.is_dir():
        is_expected = name in ("deploy.yaml", "env.yaml") and file.parent.name == "params"
        try:
            text = read_text(file) if file.is_file() or is_expected else ""
        except Sim2SimError as error:
            if is_expected:
                raise
            files.passed_over[file] = str(error).rpartition(": ")[2].rstrip(".")
            return
        if reader := next((runner.read for runner in _RUNNERS if runner.recognises(text)), None):
            files.configs[file] = reader
        elif (named or is_env) and (env_yaml.recognises(text) or (is_expected and is_env)):
            files.training[file] = env_yaml.read
        elif is_expected and (not text.strip() or "default_joint_pos" in text):
            files.configs[file] = unitree.read  # It will say what is missing.
        elif "deploy" in name:
            files.passed_over[file] = "it is in none of the formats that are known"


def _keep_one_policy(group: dict[Path, Reader], passed_over: dict[Path, str]) -> None:
    """Several files of one format are usually several policies, which have no reason to agree."""
    for reader in set(group.values()):
        alike = [file for file in group if group[file] is reader]
        for file in (file for file in alike if len(alike) > 1 and file.name.lower() not in _USUAL_NAMES):
            del group[file]
            passed_over[file] = _ONE_OF_SEVERAL
