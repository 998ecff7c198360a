"""What one `layering.toml`, framework profile or command line adds to the contract. See docs/reference/contract.md."""

import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from hydra_sim2sim.contract.patterns import pattern
from hydra_sim2sim.errors import Sim2SimError, suggestion
from hydra_sim2sim.values.documents import read_text
from hydra_sim2sim.values.keys import Value

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_T = TypeVar("_T")

OBJECTIVE_ALIAS = "@objective"
"""Stands for all the `objective` patterns, wherever a pattern goes."""

PATTERN_LISTS = (
    *("deny", "warn", "allow", "watch", "free", "objective"),
    *("ordered", "unordered", "weights", "narrowable", "never_restore"),
)


@dataclass(frozen=True)
class Caution:
    """Warn with `say` when a key under `differs` differs, and neither side has a value for `unset`."""

    differs: str
    unset: str
    say: str


@dataclass(frozen=True)
class Loading:
    """How an app gets from its `checkpoint_key` to a file: the `[checkpoint]` table."""

    defaults: tuple[str, ...] = ()
    """The values that leave the choice to the app, besides null, "" and -1."""
    folders: tuple[str, ...] = ()
    """Where it looks for a run that is given by name. The first whose `${keys}` all have a value counts."""
    options: tuple[str, ...] = ()
    """Command-line options that replace the key. Those that name a run come before those that name a file."""
    files: str = ""
    """What its checkpoints are called, with `*` for the iteration."""
    export_folder: str = ""
    """Where it writes exports that have the suffix of its checkpoints, and that it cannot load."""
    file_key: str = ""
    """A second key, which picks a file of the run."""
    play_key: str = ""
    """A key that is false or absent when the command trains."""
    resume_key: str = ""
    """A key that must be true for training to start from the checkpoint."""
    needs_file: bool = False
    regex: bool = False
    """Whether both keys hold regular expressions for names, in place of paths."""


@dataclass(frozen=True)
class Clauses:
    """The patterns and settings of one rank of the contract."""

    deny: tuple[str, ...] = ()
    warn: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    watch: tuple[str, ...] = ()
    """The env and the policy's network. A key inside them that no list names behaves as a warned key."""
    free: tuple[str, ...] = ()
    """What is plainly the target's. Unlike `allow`, it frees only keys that no list protects."""
    objective: tuple[str, ...] = ()
    """Denied keys that change what the policy was trained for, and not its inputs, outputs or network."""
    ordered: tuple[str, ...] = ()
    """Denied mappings whose order matters, besides observation and action terms."""
    unordered: tuple[str, ...] = ()
    """Lists and mappings whose order does not."""
    weights: tuple[str, ...] = ()
    """Reward weights, where 0 equals no term. A key called `weight` stands for the term that holds it."""
    narrowable: tuple[str, ...] = ()
    """Ranges that may be played inside the trained one."""
    never_restore: tuple[str, ...] = ()
    control_period: tuple[str, ...] = ()
    """Formulas such as `sim.dt * decimation`. The first whose keys all hold numbers counts."""
    defaults: Mapping[str, Value] = field(default_factory=dict)
    """Pattern: the value that an absent key equals."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """Path in old runs: path today."""
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """A piece of text: the other spellings that mean the same within a value."""
    derived: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Key: the keys from which the app works it out after composition. Until then it is unchecked."""
    cautions: tuple[Caution, ...] = ()
    copies_values: bool | None = None
    """Whether the app copies composed values onto existing objects, and so hides who set them."""
    plays_bundles: bool | None = None
    """Whether the app itself checks a deploy bundle that is given as the source run."""
    checkpoint_key: str | None = None
    """The key that tells the app which run or checkpoint to load."""
    checkpoint: Loading | None = None
    choices: Mapping[str, str] = field(default_factory=dict)
    """Config group: the key that holds its option's name, for runs that record no choices."""
    framework: str | None = None
    """The profile to use in place of the one that is recognised."""
    title: str | None = None
    recognise: tuple[tuple[str, ...], ...] = ()
    """A profile applies to a config that has every key of one of these sets."""

    def __post_init__(self) -> None:
        texts = [text for name in PATTERN_LISTS for text in getattr(self, name) if text != OBJECTIVE_ALIAS]
        texts += [*self.defaults, *self.renamed, *self.renamed.values(), *self.choices.values()]
        texts += [] if self.checkpoint_key is None else [self.checkpoint_key]
        texts += [
            text
            for group in (*self.recognise, *((each.differs, each.unset) for each in self.cautions))
            for text in group
        ]
        texts += [text for formula in self.control_period for _, text in factors(formula)]
        if self.checkpoint and self.checkpoint_key is None:
            raise Sim2SimError('[checkpoint] needs a line such as checkpoint_key = "load_run" above it.')
        for text in texts:
            if text.startswith("@"):
                raise Sim2SimError(f"{text!r} is not a set of keys. {suggestion(text, [OBJECTIVE_ALIAS])}")
            pattern(text)


@cache
def factors(formula: str) -> list[tuple[int, str]]:
    """Split a formula such as `a.b / a.fps` into its patterns, each with its exponent."""
    parts = re.split(r"\s+([*/])\s+", formula.strip())
    return [(1 if sign == "*" else -1, text) for sign, text in zip(["*", *parts[1::2]], parts[::2], strict=True)]


def read_toml(file: Path) -> dict[str, Any]:
    """Read a TOML file of at most 1 MB."""
    try:
        return tomllib.loads(read_text(file, limit=1_000_000))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Sim2SimError(f"{file} is not valid TOML: {error}.") from None


def parse_clauses(table: dict[str, Any], others: Iterable[str] = ()) -> Clauses:
    """Read the clauses of a TOML table. The keys in `others` are the caller's to read."""
    if isinstance(table.get("checkpoint"), dict):
        parse_table(table["checkpoint"], Loading, " in [checkpoint]")
    return parse_table(table, Clauses, others=others)


def parse_table(table: dict[str, Any], kind: type[_T], where: str = "", others: Iterable[str] = ()) -> _T:
    """Convert a TOML table to a dataclass. The error names an unknown key, or a value of another type."""
    known = [*kind.__annotations__, *others]
    for key in table:
        if key not in known:
            raise Sim2SimError(f"unknown key {key!r}{where}. {suggestion(key, known)}")
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        cause = str(error).replace("`object", "`table").replace("`array", "`list").replace("$.", "")
        raise Sim2SimError(
            f"{cause}{where}. Put patterns and dotted keys in quotes, and plain keys above the first [table]."
        ) from None


@cache
def profiles() -> dict[str, Clauses]:
    """Read every framework profile in `frameworks/`, by name."""
    files = sorted(Path(__file__).with_name("frameworks").glob("*.toml"))
    return {file.stem: parse_clauses(read_toml(file)) for file in files}


def recognise(config: Value) -> str | None:
    """Find the profile whose `recognise` keys the config has. Of several, the one that names the most."""
    fits = [
        (len(texts), name)
        for name, profile in profiles().items()
        for texts in profile.recognise
        if all(any(pattern(text, True).find(config)) for text in texts)
    ]
    return max(fits)[1] if fits else None


def as_patterns(name: str, given: Value) -> tuple[str, ...]:
    """Read what a user gave for the list `name`: None, one pattern, or a collection of patterns."""
    is_collection = isinstance(given, Iterable) and not isinstance(given, str | dict)
    texts = () if given is None else tuple(given) if is_collection else (given,)
    if not all(isinstance(text, str) for text in texts):
        raise Sim2SimError(f"sim2sim.{name} takes key patterns, such as +sim2sim.{name}=[reward.**].")
    return texts
