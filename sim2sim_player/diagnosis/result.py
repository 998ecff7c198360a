"""What a diagnosis found, with its text and its JSON."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

import yaml

from hydra_sim2sim.text import count, one_line
from hydra_sim2sim.values.keys import Value


@dataclass(frozen=True)
class Edit:
    """A change to one of the user's files.

    Attributes:
        place: The file and its line, or the key of a config.
        key: The file's own dotted key. Where the file has none for it, the key of `policy.yaml`.
        value: The new value, with a list in the order that the file needs.
        reorders: Whether `value` is the new order of a mapping's keys.
    """

    place: str
    key: str
    value: Value
    reorders: bool = False

    def __str__(self) -> str:
        what = f"put {self.key} in the order" if self.reorders else f"set {self.key} to"
        place = "in your own --set" if self.place == "--set" else self.place
        return f"{place}{place and ': '}{what} {flow(self.value)}"


@dataclass(frozen=True)
class Cause:
    """A mistake whose repair cures the failure.

    Attributes:
        key: The key of `policy.yaml` that is wrong, as `--set` names it.
        message: What is wrong.
        edits: How to correct the files. There are none if the model is at fault.
    """

    key: str
    message: str
    edits: tuple[Edit, ...] = ()


@dataclass(frozen=True)
class Diagnosis:
    """Why a policy failed, or what was tried in vain.

    Attributes:
        causes: One or two mistakes, or none if no repair clearly cures it.
        overrides: The values that repair them all, as `play` and `--set` take them.
        clues: What is odd about the description, the model or the trace. None of it is shown to be a cause.
        helps: Other changes under which it does well. They may only make up for something else.
        tried: How many repairs and pairs of repairs were played.
        families: What they changed.
    """

    causes: tuple[Cause, ...] = ()
    overrides: Mapping[str, Value] = field(default_factory=dict)
    clues: tuple[str, ...] = ()
    helps: tuple[str, ...] = ()
    tried: int = 0
    families: tuple[str, ...] = ()

    def plain(self) -> dict[str, Value]:
        """Give it as JSON data."""
        return {
            "causes": [{**asdict(cause), "edits": [*map(asdict, cause.edits)]} for cause in self.causes],
            "set": dict(self.overrides),
            "clues": list(self.clues),
            "helps": list(self.helps),
            "tried": self.tried,
        }

    def __str__(self) -> str:
        lines = []
        for cause in self.causes:
            lines += [f"cause: {cause.message}", *(f"  {edit}" for edit in cause.edits)]
        lines += [f"  To try it first: {set_options(self.overrides)}"] if self.overrides else []
        lines += ["  This was found by trial, so take the exact values from training."] if self.overrides else []
        if not self.causes:
            tried = f" None of {count(self.tried, 'repair')} clearly cures it: {'; '.join(self.families)}."
            lines += [f"No cause was found.{tried if self.tried else ''}"]
        lines += [*(f"clue: {each}" for each in self.clues), *(f"helps: {each}" for each in self.helps)]
        return "\n".join(map(one_line, lines))


def set_options(overrides: Mapping[str, Value]) -> str:
    """Write values as `--set` options, quoted for a shell."""
    return " ".join(
        f"--set {shlex.quote(f'{key}={flow(value)}'.replace(', ', ','))}" for key, value in overrides.items()
    )


def flow(value: Value) -> str:
    """Write a value as one line of YAML."""
    return yaml.safe_dump([value], default_flow_style=True, width=2**30, allow_unicode=True).strip()[1:-1]
