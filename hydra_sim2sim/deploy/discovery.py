"""Which files of a run or bundle describe its policy, and in which format. Any other config or network is listed."""

import difflib
import os
import re
import zipfile
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from hydra_sim2sim.deploy.document import TYPO
from hydra_sim2sim.deploy.formats import env_yaml, onnx_metadata, policy_yaml, rl_gym, rl_sar, unitree
from hydra_sim2sim.deploy.reading import Format
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs.readers import sidecar
from hydra_sim2sim.text import short
from hydra_sim2sim.values.documents import MAX_BYTES

RUNNERS = (unitree.FORMAT, rl_sar.FORMAT, rl_gym.RL_GYM, rl_gym.LEGGED_LAB, policy_yaml.FORMAT)
ENV = Format("training config", env_yaml.read, ())
ONNX = Format("ONNX", onnx_metadata.read, ())
TORCHSCRIPT = "a TorchScript network, which is never opened to check it"
ONE_OF_SEVERAL = "it is one of several of its kind here; name it to check it"
ELSEWHERE = "it lies in another subfolder; name it to check it"
FORK = "it is like a"
SUBFOLDERS = ("params", "exported")

_USUAL_NAMES = ("deploy.yaml", "config.yaml", "policy.yaml", "policy.onnx")
_UNKNOWN_CONFIG = "it is in no known format; a policy.yaml can describe the policy"
_UNKNOWN_NETWORK = "only ONNX networks are read"
_BY_SUFFIX = {
    **dict.fromkeys((".json", ".toml"), _UNKNOWN_CONFIG),
    **dict.fromkeys((".pt", ".pth", ".jit", ".ckpt", ".pkl", ".safetensors"), _UNKNOWN_NETWORK),
}
_OTHER_RUNTIMES = (".engine", ".trt", ".plan", ".tflite", ".rknn", ".mnn", ".ort", ".pt2")
_MAX_FOLDERS = 2000
_KEY = re.compile(r"""^( *)(?:\{ *)?["']?([\w/.-]+)["']? *:""", re.M)

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Files:
    """What a path holds.

    Attributes:
        folder: The bundle's folder.
        formats: The format of each file that is read: training's, then networks, then the runners' configs.
        passed_over: Each other config or network, with the reason.
        run: The path by which to open the run, if a record of one is here.
        named: The file through which the bundle was named.
    """

    folder: Path
    formats: dict[Path, Format] = field(default_factory=dict)
    passed_over: dict[Path, str] = field(default_factory=dict)
    run: Path | None = None
    named: Path | None = None

    @property
    def configs(self) -> list[Path]:
        """The files that a runner reads."""
        return [file for file, kind in self.formats.items() if kind in RUNNERS]

    @property
    def is_deployed(self) -> bool:
        """Whether there is an ONNX file or a runner's config."""
        return any(kind is not ENV for kind in self.formats.values()) or ONE_OF_SEVERAL in self.passed_over.values()


def names_a_bundle(path: PathLike) -> bool:
    """Tell whether a source run's path means a bundle. A recorded run's folder means the run, even with an export."""
    files = find_files(path)
    return files.is_deployed and not files.run


def bundle_folder(path: PathLike) -> Path:
    """Find the folder of the bundle that a path is, or is a part of."""
    start = absolute(path)
    folder = start if start.is_dir() else start.parent
    return folder.parent if folder.name in SUBFOLDERS else folder


def absolute(path: PathLike) -> Path:
    """Make a path absolute. Links are not followed, since that would leave a bundle that is made of them."""
    return Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100


def find_files(path: PathLike, *, around: bool = False) -> Files:
    """Find the file that is named, or those in a folder and in its `params/` and `exported/`.

    Args:
        path: A file or a folder.
        around: Whether a file stands for its whole bundle, in which it takes the place of the others of its kind.
    """
    start = absolute(path)
    if start.is_dir():
        return chosen(scan(bundle_folder(start) if around else start))
    if around:
        return chosen(scan(bundle_folder(start), [start]), start)
    files = _sorted(bundle_folder(start), [start] if os.path.lexists(start) else [], [start])
    is_of_a_run = start.is_file() and start.name.startswith("run_config") and start.suffix == ".json"
    return replace(files, run=start if is_of_a_run else None, named=start)


def training_files(folder: Path) -> Files:
    """Find a run's `env.yaml` and its ONNX export, without opening any other file."""
    wanted = [file for file in _inside(folder) if file.stem.lower() == "env" or file.suffix.lower() == ".onnx"]
    files = chosen(_sorted(folder, wanted, ()))
    return replace(files, formats={file: kind for file, kind in files.formats.items() if kind in (ENV, ONNX)})


def scan(folder: Path, named: Collection[Path] = ()) -> Files:
    """Sort all the files of a bundle's folder. Beside a run's config, its checkpoints and JSON logs are left out."""
    inside = _inside(folder)
    inside += [config for base in (folder / rl_sar.BASE, *folder.glob(f"*/{rl_sar.BASE}")) for config in built_on(base)]
    files = replace(_sorted(folder, inside, named), run=folder if sidecar.find(folder) else None)
    listed = {file: why for file, why in files.passed_over.items() if file in named or not _is_output(file, why, files)}
    return replace(files, passed_over=listed)


def with_subfolders(files: Files) -> Files:
    """List the configs and networks in all other subfolders too. Past a limit, a folder stands for what it holds."""
    scanned, found = {str(files.folder / name) for name in ("", *SUBFOLDERS)}, []
    for index, (root, folders, names) in enumerate(os.walk(files.folder)):
        visible = [name for name in folders if name[0] != "."]
        folders[:], unvisited = (visible, []) if index < _MAX_FOLDERS else ([], visible)
        found += [Path(root, name) for name in unvisited]
        for file in (Path(root, name) for name in names if name[0] != "." and root not in scanned):
            why = file.suffix.lower() in (".yaml", ".yml") or _identify(file, False)
            found += [file] if why and not _is_output(file, why, files) else []
    found.sort(key=lambda file: (file.suffix != ".onnx", len(file.parts), file))
    deeper = {file: ELSEWHERE for file in found if file not in files.passed_over}
    return replace(files, passed_over=files.passed_over | deeper)


def _is_output(file: Path, why: object, files: Files) -> bool:
    """Whether a file that is not read is a run's checkpoint or JSON log."""
    if why == _UNKNOWN_NETWORK:
        return bool(files.run) or ENV in files.formats.values()
    return bool(files.run) and file.suffix.lower() == ".json"


def chosen(files: Files, named: Path | None = None) -> Files:
    """Keep one policy's files. Several of one format are usually several policies, which have no reason to agree.

    A run has one policy, so every config beside it is read, unless one of that format is named.
    """
    has_training = files.run or ENV in files.formats.values()
    kept: dict[Path, Format] = {}
    for kind in (ENV, ONNX, *RUNNERS):
        alike = [file for file in files.formats if files.formats[file] is kind]
        if named in alike:
            alike = [named]
        elif len(alike) > 1 and (kind is ONNX or not has_training):
            alike = [
                file for file in alike if file.name.lower() in _USUAL_NAMES and bundle_folder(file) == files.folder
            ]
        kept |= dict.fromkeys(sorted(alike, key=lambda file: (file.name.lower() in _USUAL_NAMES, file)), kind)
    others = {file: ONE_OF_SEVERAL for file in files.formats if file not in kept}
    return replace(files, formats=kept, passed_over=files.passed_over | others, named=named)


def built_on(path: PathLike) -> list[Path]:
    """List the configs in other folders that a file is a part of: rl_sar's policies, for their robot's `base.yaml`."""
    file = absolute(path)
    depths = range(1, 4) if file.name == rl_sar.BASE and file.is_file() else ()
    below = [config for depth in depths for config in sorted(file.parent.glob("*/" * depth + "config.yaml"))]
    return [config for config in below if rl_sar.FORMAT in find_files(config).formats.values()]


def _inside(folder: Path) -> list[Path]:
    return [file for name in ("", *SUBFOLDERS) for file in sorted((folder / name).glob("[!.]*")) if not file.is_dir()]


def _sorted(folder: Path, files: Iterable[Path], named: Collection[Path]) -> Files:
    try:
        found = {file: _identify(file, file in named) for file in files}
    except OSError as error:
        raise Sim2SimError(f"Cannot read {short(error.filename or folder)}: {error.strerror}.") from None
    formats = {file: kind for file, kind in found.items() if isinstance(kind, Format)}
    return Files(
        folder, formats, {file: reason for file, reason in found.items() if reason and isinstance(reason, str)}
    )


def _identify(file: Path, is_named: bool) -> Format | str:
    """A file's format, or else why it is not read. That is empty for a file that is no config and no network."""
    suffix = file.suffix.lower()
    if suffix == ".onnx" and (file.is_file() or not file.exists()):
        return ONNX
    if suffix not in (".yaml", ".yml"):
        reason = _BY_SUFFIX.get(suffix, "")
        if reason == _UNKNOWN_NETWORK and file.is_file() and _is_torchscript(file):
            return TORCHSCRIPT
        return f"{_UNKNOWN_NETWORK}, and this is for another runtime" if suffix in _OTHER_RUNTIMES else reason
    expected = {"deploy.yaml": unitree.FORMAT, "env.yaml": ENV}.get(file.name) if file.parent.name == "params" else None
    if not (file.is_file() and os.access(file, os.R_OK) and 0 < file.stat().st_size <= MAX_BYTES):
        return expected or "it is empty, too large or unreadable"
    # Keys are looked for in the bytes, so that a file in another encoding gets its reader's error and is not hidden.
    text = file.read_bytes().replace(b"\0", b"").replace(b"\r", b"\n").decode("ascii", "ignore")
    keys = _KEY.findall(text)
    indents = sorted({indent for indent, _ in keys})
    levels = [{name for indent, name in keys if indent == each} for each in (*indents, None, None)[:2]]
    if expected is ENV or ((is_named or file.stem.lower() == "env") and levels[0] >= env_yaml.NEEDS):
        return ENV
    is_versioned = difflib.get_close_matches(policy_yaml.VERSION_KEY, levels[0], 1, TYPO)
    if levels[0] >= {"joints", "terms"} and (is_versioned or file.name.lower() == "policy.yaml"):
        return policy_yaml.FORMAT  # Its reader asks for the version.
    return _runner(file, levels) if keys else expected or _UNKNOWN_CONFIG


def _runner(file: Path, levels: list[set[str]]) -> Format | str:
    """A file that does not fit the nearest format is damaged if it has no keys of its own, and else is of a fork."""
    kind = min(RUNNERS, key=lambda each: len(set(each.needs) - levels[each.depth]) / len(each.needs))
    keys = levels[kind.depth]
    missing, foreign = [key for key in kind.needs if key not in keys], keys - {*kind.needs, *kind.optional}
    if kind.needs[0] not in keys and 2 * len(missing) >= len(kind.needs):
        return _UNKNOWN_CONFIG
    if all(difflib.get_close_matches(key.lower(), missing, 1, TYPO) for key in foreign):
        return kind
    if missing:
        return f"{FORK} {kind.title}, but has no {', '.join(missing)}, so its runner is unknown"
    try:
        if kind.often_forked:
            kind.read(file)
    except Sim2SimError as error:
        return f"{FORK} {kind.title}, but has keys of its own and does not fit its runner ({error})"
    return kind


def _is_torchscript(file: Path) -> bool:
    """Only the archive's list of names is read. A checkpoint is an archive too, with no code in it."""
    try:
        with zipfile.ZipFile(file) as archive:
            return any(name.endswith("/constants.pkl") for name in archive.namelist())
    except (zipfile.BadZipFile, OSError):
        return False
