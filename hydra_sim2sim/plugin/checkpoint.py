"""Make the app load its checkpoint from the run that was checked, or refuse a command that names another."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from omegaconf import DictConfig, OmegaConf

from hydra_sim2sim.contract.clauses import Loading
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.errors import CrossBackendIncompatibleError
from hydra_sim2sim.job import NODE
from hydra_sim2sim.restore.edits import Assign, apply
from hydra_sim2sim.runs import Run, checkpoint_files
from hydra_sim2sim.runs.locate import leads_to
from hydra_sim2sim.text import short
from hydra_sim2sim.values.keys import Key, Value, parse_key

_PICKS_ITS_OWN = "the app picks its own checkpoint"
_NO_CHOICE = ("None", "", "-1")
"""The values, as text, with which any app leaves its checkpoint open."""
_REFERENCE = re.compile(r"\$\{(.*?)\}")
_ABSENT = object()


def pin_checkpoint(run: Run, cfg: DictConfig, contract: Contract, is_typed: Callable[[Key], bool]) -> list[str]:
    """Point the app's checkpoint key at the run, and return what the report should say of it."""
    owner = contract.declaring("checkpoint_key")
    if owner is None or owner.checkpoint_key is None:
        return [f"{_PICKS_ITS_OWN}; name its key as checkpoint_key in layering.toml, and the flag sets it"]
    key = owner.checkpoint_key
    if key == f"{NODE}.source_run":
        return []
    # A project that restates its framework's key keeps what the profile knows of it.
    profile = contract.profile
    loading = owner.checkpoint or (profile.checkpoint if profile and profile.checkpoint_key == key else None)
    try:
        return [_App(run, cfg, key, loading or Loading(), is_typed(parse_key(key))).pin()]
    except _ConflictError as conflict:
        if any(key in each.allow for each in contract.added):
            return [f"{conflict}, which allow lets through"]
        raise CrossBackendIncompatibleError(
            f"{conflict}.\nGive both the same path. To load other weights on purpose, pass +{NODE}.allow=[{key}]."
        ) from None


class _ConflictError(Exception):
    pass


@dataclass(frozen=True)
class _App:
    run: Run
    cfg: DictConfig
    key: str
    loading: Loading
    is_typed: bool

    def pin(self) -> str:
        choices, place = list(self._choices()), None
        for label, value in choices:
            place = self._checked(label, value, self._locate(value, place))
        if place is None and (reason := self._why_not_set()):
            return f"{_PICKS_ITS_OWN}: {reason}"
        file = place if place and place.is_file() else self._file(place or self.run.folder)
        if place and file in (None, place):
            return f"{choices[-1][0]} loads {short(place)}"
        if self.loading.needs_file and file is None:
            return f"{_PICKS_ITS_OWN}: {self.key} needs a file, and the run has no {self.loading.files}"
        was, path = self._get(self.key), file or self.run.folder
        if self.loading.regex:
            names = {self.key: None if place else self.run.folder, self.loading.file_key: file}
            values = {key: f"{re.escape(each.name)}$" for key, each in names.items() if key and each}
        else:
            values = {self.key: str(path)}
        apply(self.cfg, [Assign(parse_key(key), value) for key, value in values.items()])
        note = f"set {' and '.join(values)} to load {short(path)}"
        if file is None and not checkpoint_files(path):
            note += ", which holds no checkpoint"
        elif not place and self.loading.play_key and not self._plays:
            afresh = f"{self.key}={'null' if was is None else repr(str(was))}"
            note += f'; training starts from it unless you pass "{afresh}"'
        return note

    def _choices(self) -> Iterator[tuple[str, str]]:
        """What the command tells the app to load. Its options are read after Hydra's keys, and so replace them."""
        # The app's parser has taken them out of `sys.argv` by now.
        words = [part for word in sys.orig_argv for part in (word.split("=", 1) if word[:2] == "--" else [word])]
        following = dict(pairwise(words))
        if options := [(option, following[option]) for option in self.loading.options if option in following]:
            yield from options
        elif not self._is_open(value := self._get(self.key)):
            # Where no profile lists the defaults, a file's `checkpoint: best.pt` that leads nowhere is one.
            is_default = not (self.is_typed or self.loading.defaults or self._locate(str(value), None))
            yield from () if is_default else [(self.key, str(value))]

    def _why_not_set(self) -> str | None:
        if self.is_typed and not self._plays and self._is_open(self._get(self.key)):
            return f"the command leaves {self.key} open"
        is_findable = not self.loading.regex or _same(self._log_folder() / self.run.folder.name, self.run.folder)
        if is_findable and self._get(self.key) is not _ABSENT:
            return None
        if self.loading.options:
            return f"pass {self.loading.options[-1]} with a file of this run"
        return (
            f"its config has no plain key called {self.key}"
            if is_findable
            else f"the run is not in {short(self._log_folder())}"
        )

    def _file(self, folder: Path) -> Path | None:
        """The checkpoint to load from a folder of the run, if the command names one or the app needs one."""
        name = self._get(self.loading.file_key) if self.loading.file_key else None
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
        """The place, if it opens to the record that was checked, and is not beside what the flag names."""
        folder, named = self.run.folder, self._named
        if place is None:
            raise _ConflictError(
                f"{label}={value} leads to no file or folder; the run that was checked is {short(folder)}"
            )
        if not _is_within(place, folder):
            raise _ConflictError(f"{label}={value} does not lead into the run that was checked, {short(folder)}")
        if _is_within(named or folder, place):  # It is narrowed down to what the flag names.
            return place
        if named and not _is_within(place, named):
            raise _ConflictError(f"{label}={value} is another checkpoint than the one that was checked, {short(named)}")
        if not leads_to(place, self.run):
            raise _ConflictError(
                f"{label}={value} is not of the job that was checked, {short(self.run.file or folder)}"
            )
        return place

    @property
    def _plays(self) -> bool:
        """Whether the command is known to play, and not to train."""
        return self._get(self.loading.play_key) not in (_ABSENT, None, False)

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
        found = (self._inside(folder, value) for folder in (within, self._log_folder()) if folder)
        return _existing(os.path.expanduser(value)) or next(filter(None, found), None)  # noqa: PTH111

    def _inside(self, folder: Path, name: str) -> Path | None:
        if not self.loading.regex or not folder.is_dir():
            return _existing(folder / name)
        try:
            return max((each for each in folder.iterdir() if re.match(name, each.name)), default=None)
        except re.error:
            return None

    def _log_folder(self) -> Path:
        for text in self.loading.folders:
            if not any(self._get(key) in (None, "", _ABSENT) for key in _REFERENCE.findall(text)):
                return Path(_REFERENCE.sub(lambda match: str(self._get(match[1])), text)).absolute()
        return Path.cwd()

    def _is_open(self, value: Value) -> bool:
        return value is _ABSENT or str(value) in (*_NO_CHOICE, *self.loading.defaults)

    def _get(self, key: str) -> Value:
        """A key's value: None for `???` or a broken reference. A section of that name is not the key that we want."""
        parent, _, name = key.rpartition(".")
        node = OmegaConf.select(self.cfg, parent, throw_on_resolution_failure=False)
        if not isinstance(node, DictConfig) or name not in node.keys():  # noqa: SIM118 (`in node` leaves out `???`)
            return _ABSENT
        value = OmegaConf.select(node, name, throw_on_resolution_failure=False)
        return _ABSENT if OmegaConf.is_config(value) else value


def _existing(path: str | Path) -> Path | None:
    return Path(os.path.abspath(path)) if os.path.exists(path) else None  # noqa: PTH100, PTH110 (any text may come)


def _is_within(path: Path, top: Path) -> bool:
    return any(_same(each, top) for each in (path, *path.parents, *path.resolve().parents))


def _same(a: Path, b: Path) -> bool:
    return a.exists() and a.samefile(b)
