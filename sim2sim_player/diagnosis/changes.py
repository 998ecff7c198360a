"""What repairs changed in all, in the keys of `policy.yaml` and with the user's own names for the joints."""

from collections.abc import Mapping
from dataclasses import dataclass

import msgspec

from hydra_sim2sim.joints import match_joints
from hydra_sim2sim.policy.plain import JOINT_FIELDS, SCALARS, TERM_FIELDS
from hydra_sim2sim.policy.spec import PolicySpec
from hydra_sim2sim.values.keys import Value
from sim2sim_player.diagnosis.repair import Suspect

_HUGE = 1e6
_FEW = 3
"""Up to this many joints are set by name, and more by a list."""


@dataclass(frozen=True)
class Changes:
    """The difference between what the files state and a repaired suspect.

    Attributes:
        stated: What the files state.
        old, new: Its fitted spec and its repaired one, with the files' names for the joints.
    """

    stated: PolicySpec
    old: PolicySpec
    new: PolicySpec

    @classmethod
    def of(cls, stated: PolicySpec, original: Suspect, repaired: Suspect) -> "Changes":
        """Compare two suspects that come from `stated`."""
        names = match_joints(original.names, stated.joint_names)
        return cls(stated, original.stated.renamed(names), repaired.stated.renamed(names))

    def column(self, name: str) -> list[Value]:
        """Give the new values of a joint field, in the new order."""
        return [_field(joint, name) for joint in self.new.joints or ()]

    def joints(self, name: str) -> dict[str, Value]:
        """Give the new value of a field for each joint whose value has changed."""
        old = {joint.name: _field(joint, name) for joint in self.old.joints or ()}
        return {
            joint: new for joint, new in zip(self.new.joint_names, self.column(name), strict=True) if new != old[joint]
        }

    def values(self) -> dict[str, Value]:
        """Give all that has changed, by its dotted key. A joint field is one value if it can be, or else a list."""
        old, new = self.old, self.new
        values = {"joints": list(new.joint_names)} if new.joint_names != old.joint_names else {}
        values |= {name: getattr(new, name) for name in SCALARS if getattr(new, name) != getattr(old, name)}
        values |= {name: one_or_all(self.column(name)) for name in JOINT_FIELDS if self.joints(name)}
        known = {term.name: term for term in old.terms or ()}
        if (order := [term.name for term in new.terms or ()]) != list(known):
            values["terms"] = order
        for term, name in ((term, name) for term in new.terms or () for name in TERM_FIELDS):
            before, after = _field(known[term.name], name), _field(term, name)
            follows = name == "joints" and (before, after) == ([*old.joint_names], [*new.joint_names])
            if before != after and not follows:
                values[f"terms.{term.name}.{name}"] = one_or_all(after) if name == "scale" else after
        return values

    def overrides(self) -> Mapping[str, Value]:
        """Give the shortest `--set` that makes the changes."""
        overrides: dict[str, Value] = {}
        for key, value in self.values().items():
            if key in JOINT_FIELDS and isinstance(value, list):
                if len(changed := self.joints(key)) <= _FEW:
                    overrides |= {f"{key}.{joint}": each for joint, each in changed.items()}
                    continue
                overrides |= {"joints": list(self.new.joint_names)} if self.stated.unordered else {}
            overrides[key] = value
        return overrides


def one_or_all(values: list[Value]) -> Value:
    """Give the one value that all entries of a list have, or else the list."""
    return values[0] if all(each == values[0] for each in values) else values


def _field(part: object, name: str) -> Value:
    """A field as plain data. Bounds that are the same either way are one number, and are finite as JSON needs."""
    value = getattr(part, name)
    if value and name.endswith(("clip", "limits")):
        low, high = max(value[0], -_HUGE), min(value[1], _HUGE)
        value = high if low == -high else (low, high)
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=float))
