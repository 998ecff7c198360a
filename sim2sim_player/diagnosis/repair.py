"""A description under suspicion, and a change to it that may be tried."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property

import msgspec

from hydra_sim2sim.policy.plain import JOINT_FIELDS
from hydra_sim2sim.policy.spec import PolicySpec, Term
from hydra_sim2sim.values.keys import Value
from sim2sim_player.diagnosis.limbs import Limbs, find_limbs
from sim2sim_player.overrides import overridden
from sim2sim_player.robot import Robot, fit
from sim2sim_player.robot.fit import NEEDED
from sim2sim_player.rollout import Variant
from sim2sim_player.simulation import Physics


class Odds(Enum):
    """How likely a mistake is before any trial. The value multiplies the cost of its repair, as a handicap."""

    USUAL = 1.0
    """People often make it, or the files themselves point to it. Only these are tried in pairs."""
    RARE = 1.15
    LOOSE = 1.3
    """A number that is merely turned up or down, which also makes up for many other mistakes."""


@dataclass(frozen=True, eq=False)
class Repair:
    """One suspected mistake, and what would undo it.

    Attributes:
        key: The key of `policy.yaml` that would be wrong.
        mistake: What would be wrong, as a sentence without its full stop.
        changes: The new values, as `--set` takes them.
        odds: How likely it is.
        physics: A change to the model in place of one to the description.
        built_in: The name of a term that gets its kind's function in place of the user's.
        only_helps: Whether a cure shows no more than that this helps. It is then never named as a cause.
    """

    key: str
    mistake: str
    changes: Mapping[str, Value]
    odds: Odds = Odds.USUAL
    physics: Physics = field(default_factory=Physics)
    built_in: str = ""
    only_helps: bool = False


@dataclass(frozen=True, eq=False)
class Suspect:
    """A description, with the repairs that have been made to it.

    Attributes:
        robot: The model.
        source: What the files state, with the model's names for the joints.
        repairs: What was changed, in order.
        before: The suspect that the last repair was made to.
    """

    robot: Robot
    source: PolicySpec
    repairs: tuple[Repair, ...] = ()
    before: "Suspect | None" = None

    def repaired(self, repair: Repair) -> "Suspect":
        """Make one more repair."""
        return Suspect(self.robot, self.source, (*self.repairs, repair), self)

    @cached_property
    def stated(self) -> PolicySpec:
        """What the files would state after the repairs."""
        return overridden(self.before.stated, self._last_changes) if self.before else self.source

    @cached_property
    def spec(self) -> PolicySpec:
        """The description as it is played. Fitting is slow, and only a change to the joints calls for it."""
        if self.before and self._last_changes.keys().isdisjoint(("joints", *JOINT_FIELDS)):
            return overridden(self.before.spec, self._last_changes)
        return fit(self.stated, self.robot)[0]

    @cached_property
    def _last_changes(self) -> dict[str, Value]:
        return msgspec.to_builtins(self.repairs[-1].changes, enc_hook=float)

    @property
    def keys(self) -> frozenset[str]:
        """The keys that the repairs blame."""
        return frozenset(repair.key for repair in self.repairs)

    @property
    def physics(self) -> Physics:
        """How the model was changed."""
        return next((each.physics for each in self.repairs if each.physics != Physics()), Physics())

    def variant(self, spec: PolicySpec, command: Sequence[float]) -> Variant:
        """Add to a fitted spec the repairs that no description can state."""
        restored = {each.built_in for each in self.repairs}  # A function is registered for a name.
        terms = [
            replace(term, name=f"built-in {term.name}") if term.name in restored else term for term in spec.terms or ()
        ]
        return Variant(replace(spec, terms=tuple(terms)), self.physics, command)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The driven joints, in the action's order."""
        return self.spec.joint_names

    @property
    def limbs(self) -> Limbs:
        """The driven joints, by where they are."""
        return find_limbs(self.robot, frozenset(self.names))

    @property
    def zero_gains(self) -> set[tuple[str, str]]:
        """Each driven joint with a gain that its kind of action needs and that is zero, and that gain's name."""
        return {
            (joint.name, gain)
            for joint in self.spec.joints or ()
            for gain in NEEDED[joint.action_type or "position"]
            if gain in GAINS and not getattr(joint, gain)
        }

    def column(self, name: str) -> dict[str, Value]:
        """Give one field of every driven joint, in the action's order."""
        return {joint.name: getattr(joint, name) for joint in self.spec.joints or ()}

    def terms(self, *kinds: str) -> list[Term]:
        """List the terms of these kinds, or all."""
        return [term for term in self.spec.terms or () if term.kind in kinds or not kinds]

    def setting(self, name: str, values: Mapping[str, Value]) -> dict[str, Value]:
        """Make the changes that give some joints new values of a field. An offset that was the default pose follows."""
        old = self.column(name)
        changes: dict[str, Value] = {name: list((old | dict(values)).values())}
        if name == "default_pose" and any(joint.action_offset is not None for joint in self.stated.joints or ()):
            offsets, types = self.column("action_offset"), self.column("action_type")
            follow = [joint for joint in values if offsets[joint] == old[joint] and types[joint] == "position"]
            changes |= self.setting("action_offset", {joint: values[joint] for joint in follow})
        return changes

    def scaling(self, name: str, factor: float, joints: Sequence[str] = ()) -> dict[str, Value]:
        """Make the changes that multiply a field of some joints, or of all."""
        old = self.column(name)
        return self.setting(name, {joint: old[joint] and tidy(old[joint] * factor) for joint in joints or old})

    def lopsided(self, name: str, values: Mapping[str, Value] | None = None) -> list[str]:
        """List the joints whose value of a field, or whose entry of `values`, is not that of their mirror image."""
        values = values or self.column(name)
        return [
            joint
            for joint, (twin, sign) in self.limbs.twins.items()
            if abs((values[joint] or 0) - (values[twin] or 0) * (sign if name in ANGLES else 1)) > 1e-3
        ]


GAINS = ("kp", "kd")
ANGLES = ("default_pose", "action_offset")
"""The fields whose sign may differ between a joint and its mirror image."""


def tidy(number: float) -> float:
    """Round a number to what a person would type."""
    return float(f"{number:.4g}") + 0.0
