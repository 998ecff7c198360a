"""Make the app load its checkpoint from the run that was checked, or refuse a command that names another."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from omegaconf import DictConfig, OmegaConf

from hydra_sim2sim.contract.clauses import Loading
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.errors import CrossBackendIncompatibleError, Sim2SimError
from hydra_sim2sim.job import NODE
from hydra_sim2sim.job.live_config import unresolved
from hydra_sim2sim.job.options import Mode
from hydra_sim2sim.plugin import unilab
from hydra_sim2sim.plugin.stack import StackLayer
from hydra_sim2sim.report import Finding
from hydra_sim2sim.restore.edits import Assign, apply
from hydra_sim2sim.runs import Run, checkpoint_files, narrowed
from hydra_sim2sim.text import short
from hydra_sim2sim.tree.provenance import setters
from hydra_sim2sim.values.keys import Value, parse_key
from hydra_sim2sim.values.paths import existing

_NO_CHOICE = ("None", "", "-1")
"""The values, as text, with which any app leaves its checkpoint open."""
_REFERENCE = re.compile(r"\$\{(.*?)\}")
_ABSENT = object()


def pin_checkpoint(
    run: Run, cfg: DictConfig, contract: Contract, typed: list[StackLayer], mode: Mode | None
) -> tuple[Run, list[Finding]]:
    """Point the app's checkpoint key at the run.

    Returns:
        The run, narrowed down to what will be loaded, and what the report should say of that.

    Raises:
        CrossBackendIncompatibleError: If the command tells the app to load something else.
    """
    key, loading = _loading(contract)
    if key == f"{NODE}.source_run":
        return run, []
    app = _App(run, cfg, key, loading, typed, mode == "finetune")
    try:
        loaded, is_set, said = app.pin()
        run = run if loaded == (run.checkpoint or run.folder) else narrowed(run, loaded)
    except _NotSetError as reason:
        said = f"{'training cannot start from the run, as ' * app.tunes}the app picks its own checkpoint: {reason}"
        return run, [Finding(key or "checkpoint", "warning" if app.tunes else "note", said)]
    except Sim2SimError as conflict:
        if any(key in each.allow for each in contract.added):
            return run, [Finding(key, "error", str(conflict), outcome="allowed")]
        way_out = f"Give both the same path. To load other weights on purpose, pass +{NODE}.allow=[{key}]."
        raise CrossBackendIncompatibleError(f"{conflict}\n{way_out}") from None
    if app.trains and _get(cfg, loading.resume_key) is False and not setters(typed, parse_key(loading.resume_key)):
        apply(cfg, [Assign(parse_key(loading.resume_key), True)])
    outputs = unilab.keep_out_of(run, cfg, app.trains, is_set) if contract.framework == "unilab" else []
    return run, [Finding(key, "warning" if app.tunes and not checkpoint_files(run.folder) else "note", said), *outputs]


def run_named(name: str, cfg: DictConfig, contract: Contract) -> str:
    """Give the path of the source run: `name` itself if that exists, or else that run in the app's log folder."""
    in_logs = _log_folder(cfg, _loading(contract.for_config(unresolved(cfg)))[1]) / name
    return str(in_logs) if name and not existing(name) and existing(in_logs) else name


def _loading(contract: Contract) -> tuple[str, Loading]:
    """Find the checkpoint's key and table. A project that restates its framework's key keeps the profile's table."""
    key = contract.setting("checkpoint_key") or ""
    tables = (
        each.checkpoint for each in (*contract.added[::-1], contract.profile) if each and each.checkpoint_key == key
    )
    return key, next(filter(None, tables), Loading())


class _NotSetError(Exception):
    """The app's key cannot be set, or the command says that it should not be."""


@dataclass(frozen=True)
class _App:
    run: Run
    cfg: DictConfig
    key: str
    loading: Loading
    typed: list[StackLayer]
    tunes: bool

    def pin(self) -> tuple[Path, bool, str]:
        """Give what will be loaded, whether the flag alone chose that run, and a sentence about it."""
        choices, place = list(self._choices()), None
        for label, value in choices:
            place = self._checked(label, value, self._locate(value, place))
        if place is None and (reason := self._why_not_set()):
            raise _NotSetError(reason)
        file = place if place and place.is_file() else self._file(place or self.run.folder)
        if place and file in (None, place):
            return place, False, f"{choices[-1][0]} loads {short(place)}"
        if self.loading.needs_file and file is None:
            raise _NotSetError(f"{self.key} needs a file, and the run has no {self.loading.files}")
        was, path = _get(self.cfg, self.key), file or self.run.folder
        values = {self.key: str(path)}
        if self.loading.regex:
            names = {self.key: None if place else self.run.folder, self.loading.file_key: file}
            values = {key: f"{re.escape(each.name)}$" for key, each in names.items() if key and each}
        apply(self.cfg, [Assign(parse_key(key), value) for key, value in values.items()])
        said = f"set to load {short(path)}"
        if file is None and not checkpoint_files(path):
            said += ", which holds no checkpoint"
        elif self.trains and not place:
            said += (
                f'; training starts from it unless you pass "{self.key}={"null" if was is None else repr(str(was))}"'
            )
        return path, not place, said

    @property
    def trains(self) -> bool:
        """Whether the command is known to train, and not to play."""
        return bool(self.tunes or self.loading.play_key) and not self._plays

    def _choices(self) -> Iterator[tuple[str, str]]:
        """Yield each key or option that tells the app what to load, with its value. Options replace Hydra's keys."""
        # The app's parser has taken them out of `sys.argv` by now.
        words = [part for word in sys.orig_argv for part in (word.split("=", 1) if word[:2] == "--" else [word])]
        following = dict(pairwise(words))
        if options := [(option, following[option]) for option in self.loading.options if option in following]:
            yield from options
        elif not self._is_open(value := _get(self.cfg, self.key)):
            # Where no profile lists the defaults, a file's `checkpoint: best.pt` that leads nowhere is one.
            is_default = not (self._is_typed or self.loading.defaults or self._locate(str(value), None))
            yield from () if is_default else [(self.key, str(value))]

    def _why_not_set(self) -> str | None:
        if not self.key:
            return "name its key as checkpoint_key in layering.toml"
        if self._is_typed and not self._plays and self._is_open(_get(self.cfg, self.key)):
            return f"the command leaves {self.key} open"
        logs = _log_folder(self.cfg, self.loading)
        if self.loading.regex and not _same(logs / self.run.folder.name, self.run.folder):
            reason = f"the run is not in {short(logs)}"
        elif _get(self.cfg, self.key) is _ABSENT or (self.tunes and self.loading.options):  # Training reads only those.
            reason = f"its config has no plain key called {self.key}"
        else:
            return None
        return f"pass {self.loading.options[-1]} with a file of this run" if self.loading.options else reason

    def _file(self, folder: Path) -> Path | None:
        """The checkpoint to load from a folder of the run, if the command names one or the app needs one."""
        name = _get(self.cfg, self.loading.file_key) if self.loading.file_key else None
        if not self._is_open(name):
            files = self.loading.files or "*"
            found = self._inside(folder, files.replace("*", str(name)) if str(name).isdecimal() else str(name))
            return self._checked(str(self.loading.file_key), str(name), found)
        named = self._named
        if named and not _is_within(folder, named):
            folder = named
        if folder.is_dir() and (self.loading.needs_file or (named and self.loading.files)):
            return self._last_file(folder)
        return folder if named else None

    def _last_file(self, folder: Path) -> Path | None:
        return next((file for file in checkpoint_files(folder)[::-1] if file.match(self.loading.files or "*")), None)

    def _checked(self, label: str, value: str, place: Path | None) -> Path:
        """Give the place, if it is in the run and is not beside the checkpoint that the flag names."""
        folder, named = self.run.folder, None if self.run.named else self._named
        if place is None:
            fault = f"leads to no file or folder; the run that was checked is {short(folder)}"
        elif not _is_within(place, folder):
            fault = f"does not lead into the run that was checked, {short(folder)}"
        elif named and not (_is_within(place, named) or _is_within(named, place)):
            fault = f"is another checkpoint than the one that was checked, {short(named)}"
        else:
            return place
        raise Sim2SimError(f"{label}={value} {fault}.")

    @property
    def _is_typed(self) -> bool:
        return bool(setters(self.typed, parse_key(self.key)))

    @property
    def _plays(self) -> bool:
        return _get(self.cfg, self.loading.play_key) not in (_ABSENT, None, False)

    @cached_property
    def _named(self) -> Path | None:
        """The checkpoint or subfolder that the flag names. An export such as `policy.onnx` stands only for its run."""
        path, files = self.run.checkpoint, self.loading.files
        if path is None or not files:
            return path
        if path.is_dir():
            return path if self._last_file(path) else None
        is_export = path.suffix != Path(files).suffix or path.parent.name == self.loading.export_folder
        return None if is_export else path

    def _locate(self, value: str, within: Path | None) -> Path | None:
        """What a value leads to: as a path, as a name in the folder already chosen, or as one among the app's runs."""
        found = (self._inside(folder, value) for folder in (within, _log_folder(self.cfg, self.loading)) if folder)
        return existing(value) or next(filter(None, found), None)

    def _inside(self, folder: Path, name: str) -> Path | None:
        if not self.loading.regex or not folder.is_dir():
            return existing(folder / name)
        try:
            return max((each for each in folder.iterdir() if re.match(name, each.name)), default=None)
        except re.error:
            return None

    def _is_open(self, value: Value) -> bool:
        return value is _ABSENT or str(value) in (*_NO_CHOICE, *self.loading.defaults)


def _log_folder(cfg: DictConfig, loading: Loading) -> Path:
    for text in loading.folders:
        if not any(_get(cfg, key) in (None, "", _ABSENT) for key in _REFERENCE.findall(text)):
            return Path(_REFERENCE.sub(lambda match: str(_get(cfg, match[1])), text)).absolute()
    return Path.cwd()


def _get(cfg: DictConfig, key: str) -> Value:
    """Give a key's value: None for `???` or a broken reference. A section of that name is not the key that we want."""
    parent, _, name = key.rpartition(".")
    node = OmegaConf.select(cfg, parent, throw_on_resolution_failure=False)
    if not isinstance(node, DictConfig) or name not in node.keys():  # noqa: SIM118 (`in node` leaves out `???`)
        return _ABSENT
    value = OmegaConf.select(node, name, throw_on_resolution_failure=False)
    return _ABSENT if OmegaConf.is_config(value) else value


def _is_within(path: Path, top: Path) -> bool:
    return any(_same(each, top) for each in (path, *path.parents, *path.resolve().parents))


def _same(a: Path, b: Path) -> bool:
    return a.exists() and a.samefile(b)
