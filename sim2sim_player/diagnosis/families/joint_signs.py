"""A joint turns the wrong way: in the action alone, or because its axis in the model is not the one in training."""

from collections.abc import Iterator

from hydra_sim2sim.policy.spec import JOINT_KINDS
from sim2sim_player.diagnosis.repair import Odds, Repair, Suspect


def repairs(suspect: Suspect) -> Iterator[Repair]:
    """Turn each joint around, and each kind of joint in all legs, or in those of one side."""
    limbs, scales = suspect.limbs, suspect.column("action_scale")
    if 0 < len(negative := [joint for joint, scale in scales.items() if scale < 0]) < len(scales):
        changes = suspect.scaling("action_scale", -1, negative)
        yield Repair("action_scale", f"The action scale of {', '.join(negative)} has the wrong sign", changes)
        seen = [term for term in suspect.terms(*JOINT_KINDS) if min(term.scale or [1]) < 0]
        changes = changes | {f"terms.{term.name}.scale": [*map(abs, term.scale or ())] for term in seen}
        yield Repair("action_scale", f"The sign of {', '.join(negative)} is flipped in action and observation", changes)
    sides = [[leg for leg in limbs.legs if (limbs.ends[leg][1] > 0) == left] for left in (True, False)]
    groups = [*((name,) for name in suspect.names), *limbs.kinds]
    groups += [kind for legs in sides for kind in zip(*legs, strict=False)]
    for joints in dict.fromkeys(groups):
        words, flipped = ", ".join(joints), suspect.scaling("action_scale", -1, joints)
        flipped |= suspect.scaling("default_pose", -1, joints)
        for term in suspect.terms(*JOINT_KINDS):
            covered, scale = term.joints or (), term.scale or (1.0,)
            pairs = zip(covered, scale * len(covered) if len(scale) == 1 else scale, strict=True)
            flipped[f"terms.{term.name}.scale"] = [-each if joint in joints else each for joint, each in pairs]
        mistake = (
            f"The sign of {words} is flipped: the model's axis points the other way than in training. "
            "The model may be what is wrong: if so, reverse the axis and its range there, and make none of these "
            "edits, since a deploy file also drives the real robot"
        )
        yield Repair("action_scale", mistake, flipped, Odds.RARE)
