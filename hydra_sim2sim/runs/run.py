"""What is known of a saved run, whichever program saved it."""

import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from hydra_sim2sim.contract.compare import compare
from hydra_sim2sim.contract.difference import Difference
from hydra_sim2sim.contract.rules import Contract, KeyLevel
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs.files import SeenFiles
from hydra_sim2sim.text import listing
from hydra_sim2sim.values.keys import Key, Unknown, Value, dotted, get, parse_key, put, spelling
from hydra_sim2sim.values.references import Followed

US, HYDRA, UNILAB = "hydra-sim2sim", "Hydra", "UniLab"


@dataclass(frozen=True)
class Run:
    """A saved run: the config and the records of the job that wrote its weights."""

    folder: Path
    file: Path | None = None
    """Where the config was read; None if the run saved nothing."""
    saved_by: str | None = None
    """The program that wrote that file, if the file shows it."""
    format: int | None = None
    """The format number, if the file is one of our sidecars."""
    config: dict[Value, Value] = field(default_factory=dict)
    """Plain values, with references followed and the snapshot laid over them."""
    snapshot: frozenset[Key] | None = None
    """The keys of its `contract_snapshot`; None if it has none."""
    complete: bool = True
    """False if it saved only a snapshot, so that a key may be missing here and still have been set."""
    unsaved: frozenset[str] = frozenset()
    """Top-level keys that go in a file of their own, which the run lacks."""
    keeps_order: bool = True
    """False if its writer sorts keys, so that the order of a mapping says nothing."""
    levels: dict[Key, KeyLevel] = field(default_factory=dict)
    """The level that each protected key had in training, if the run recorded it."""
    ordered: frozenset[Key] = frozenset()
    """The mappings that its contract listed as `ordered`, if the run recorded them."""
    framework: str | None = None
    """The framework profile that applied in training, if the run recorded it."""
    checkpoint: Path | None = None
    """The checkpoint that was named or picked, if one was: a file, or a subfolder such as Orbax writes."""
    choices: dict[str, str | None] = field(default_factory=dict)
    """Config group: the option that it was composed with."""
    typed_choices: frozenset[str] = frozenset()
    """The groups that its command line chose."""
    typed: frozenset[Key] = frozenset()
    """The keys that its command line set. Format 3 and Hydra's own files tell."""
    config_name: str | None = None
    """The primary config that it was composed from."""
    dimensions: dict[str, Value] = field(default_factory=dict)
    interface: dict[str, Value] = field(default_factory=dict)
    probes: dict[str, Value] = field(default_factory=dict)
    files: SeenFiles | None = field(default=None, repr=False)
    """What its job saw in the folder; None for format 1 and for other programs' files."""
    named: bool = False
    """Whether the user named its config file, and so vouches for it."""
    unchecked_origin: str | None = None
    """Why its weights are not proven to be of this config, and what to name instead. Strict mode refuses such a run."""
    others: tuple["Run", ...] = ()
    """The records of other jobs that may have written its checkpoints."""

    @property
    def lacks_snapshot(self) -> bool:
        """Whether the run saved no `contract_snapshot`."""
        return self.snapshot is None

    @property
    def predates_recording(self) -> bool:
        """Whether the run has no snapshot, and its program would write one today."""
        return self.snapshot is None and self.saved_by in (HYDRA, UNILAB, US)

    @cached_property
    def recorded_contract(self) -> Contract:
        """The built-in contract, with what the run recorded of its own."""
        return Contract(recorded=self.levels, recorded_order=self.ordered).for_config(
            self.config, otherwise=self.framework
        )

    def saw(self, key: Key) -> bool:
        """Tell whether the run would hold a value for this key, had it been set."""
        if key and key[0] in self.unsaved:
            return False
        return self.complete or any(key[: len(saved)] == saved for saved in self.snapshot or ())

    def differences(self, other: "Run", contract: Contract | None = None) -> list[Difference]:
        """List where two jobs' configs differ: at the keys that a contract checks, or with none, at any key."""
        order = self.keeps_order and other.keeps_order
        found = compare(self.config, other.config, contract or Contract(), everything=not contract, keeps_order=order)
        # One program may save a resolver's call where another saves its result.
        are_alike = self.saved_by == other.saved_by and self.format == other.format
        return [
            each
            for each in found
            if each.kind != "unchecked order" and self.saw(each.key) and other.saw(each.key)
            if each.source != each.target
            if are_alike or not (isinstance(each.source, Unknown) or isinstance(each.target, Unknown))
        ]

    def require_one_config(self, contract: Contract) -> None:
        """Raise if the jobs that wrote the checkpoints differ at a key that this contract checks."""
        for other in self.others:
            if found := self.differences(other, contract):
                raise self.ambiguous(self.contrast(other, found[0]))

    def contrast(self, other: "Run", difference: Difference) -> str:
        """Word a difference between two jobs, of which neither is the source."""
        ours, theirs = (
            f"{value} in {job.file.name if job.file else job.folder}"
            for job, value in zip((self, other), difference.sides(), strict=True)
        )
        return f"{dotted(difference.key)} is {ours} and {theirs}"

    def ambiguous(self, disagreement: str) -> Sim2SimError:
        """Build the refusal that lists the records which could be meant."""
        files = [each.file for each in (*self.others, self) if each.file]
        if self.checkpoint and self.checkpoint.is_file():
            cause, way_out = f"Several jobs could have written {self.checkpoint}", "the record of the job that did"
        else:
            cause = f"{self.checkpoint or self.folder} was used by several jobs"
            way_out = "the checkpoint that you mean, or its job's record"
        return Sim2SimError(f"{cause}, and {disagreement}, so it is ambiguous. Name {way_out}:{listing(files)}")

    def renamed(self, contract: Contract, today: Value = None) -> "Run":
        """Move the run's keys to today's paths, except those that `today` still has at the old ones."""
        if not contract.renamed:
            return self
        config, snapshot, levels, ordered = copy.deepcopy(self.config), self.snapshot, self.levels, self.ordered
        for old, new in ((parse_key(old), parse_key(new)) for old, new in contract.renamed.items()):
            if get(config, old) is not None and get(config, new) is None and get(today, old) is None:
                value = get(config, old)
                _prune(config, old)
                put(config, new, value)
                levels = {_moved(key, old, new): level for key, level in levels.items()}
                ordered = frozenset(_moved(key, old, new) for key in ordered)
                if snapshot is not None:
                    snapshot = frozenset(_moved(key, old, new) for key in snapshot)
        return replace(self, config=config, snapshot=snapshot, levels=levels, ordered=ordered)


def _moved(key: Key, old: Key, new: Key) -> Key:
    return new + key[len(old) :] if key[: len(old)] == old else key


def _prune(config: dict[Value, Value], key: Key) -> None:
    """Delete a key, and the parents that this leaves empty."""
    parent = get(config, key[:-1])
    del parent[spelling(parent, key[-1])]
    if not parent and len(key) > 1:
        _prune(config, key[:-1])


def follow(raw: dict[Value, Value], file: Path) -> dict[Value, Value]:
    """Return a saved config's own values, with plain references followed."""
    try:
        values: dict[Value, Value] = Followed({key: raw[key] for key in raw if key not in ("hydra", "sim2sim")}).values
    except Sim2SimError as error:
        raise Sim2SimError(f"Cannot read {file}: {error}") from None
    return values
