"""The network's output is turned into the wrong target."""

from collections.abc import Iterator

from hydra_sim2sim.policy.spec import WIDE_CLIP
from sim2sim_player.diagnosis.repair import Odds, Repair, Suspect, tidy

_USUAL_SCALES = (0.25, 0.5, 1.0)
_FACTORS = (0.1, 0.2, 0.25, 1 / 3, 0.5, 2, 3, 4, 5, 10)
_CLIPS = {"output_clip": "clip on the network's output", "action_clip": "clip on the action's target"}


def repairs(suspect: Suspect) -> Iterator[Repair]:
    """Give other action scales and types, and take away each clip."""
    key, scales = "action_scale", suspect.column("action_scale")
    largest = max(scales.values(), key=abs)
    if largest < 0:
        yield Repair(key, "The action scale has the wrong sign", suspect.scaling(key, -1))
    for factor in (*(usual / largest for usual in _USUAL_SCALES), *_FACTORS) if largest > 0 else ():
        odds = Odds.USUAL if tidy(factor * largest) in _USUAL_SCALES else Odds.LOOSE
        words = f"The action scale is too {'small' if factor > 1 else 'large'}"
        yield Repair(key, words, suspect.scaling(key, factor), odds)
    reach = {
        joint.name: joint.force_limits[1] / joint.kp
        for joint in suspect.spec.joints or ()
        if joint.kp and joint.force_limits
    }
    if len(set(scales.values())) == 1 and reach and max(reach.values()) < WIDE_CLIP:
        words = "The action scale is wrong: each joint's must be a quarter of its torque limit over its kp"
        yield Repair(
            key, words, suspect.setting(key, {joint: tidy(each / 4) for joint, each in reach.items()}), Odds.LOOSE
        )
    for kind in suspect.limbs.kinds:
        for factor in (0.5, 0.25):
            words = f"The action scale of {', '.join(kind)} may be too large"
            yield Repair(key, words, suspect.scaling(key, factor, kind), Odds.LOOSE, only_helps=True)

    for name, title in _CLIPS.items():
        if any(min(-low, high) < WIDE_CLIP for low, high in suspect.column(name).values()):
            wide = [-WIDE_CLIP, WIDE_CLIP]
            yield Repair(name, f"The {title} is too tight", {name: wide})
    if all(high >= WIDE_CLIP for _, high in suspect.column("output_clip").values()):
        yield Repair("output_clip", f"The {_CLIPS['output_clip']} is missing", {"output_clip": 1}, Odds.LOOSE)

    types = set(suspect.column("action_type").values())
    if len(types) == 1 and types != {"position"} and None not in [*suspect.column("kp").values()]:
        changes = {"action_type": "position", "action_offset": list(suspect.column("default_pose").values())}
        yield Repair("action_type", "The action type is wrong: the policy gives positions", changes)
    for action, words in (("effort", "torques"), ("relative_position", "changes of position")):
        if types == {"position"}:
            retyped = {"action_type": action, "action_offset": 0.0, **({"kd": 0.0} if action == "effort" else {})}
            yield Repair("action_type", f"The action type is wrong: the policy gives {words}", retyped, Odds.RARE)
