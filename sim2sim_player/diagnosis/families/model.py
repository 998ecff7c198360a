"""The description is right, and the robot or its floor is not the one in training."""

from collections.abc import Iterator

from hydra_sim2sim.policy.spec import UNCLIPPED
from sim2sim_player.diagnosis.repair import Odds, Repair, Suspect
from sim2sim_player.robot.ground import collides
from sim2sim_player.simulation import Physics

_SLIPPERY = 0.3
_ARMATURE = 0.01


def repairs(suspect: Suspect) -> Iterator[Repair]:
    """Give stronger motors, a lighter robot, more grip, and rotors with inertia."""
    robot = suspect.robot
    own = {joint: robot.stated[joint].force_limits or UNCLIPPED for joint in suspect.names}
    if any(high < 0.9 * own[joint][1] for joint, (_, high) in suspect.column("force_limits").items()):
        limits = [[max(low, -1000.0), min(high, 1000.0)] for low, high in own.values()]
        yield Repair("force_limits", "The torque limits are too low", {"force_limits": limits})
    words = "The model's torque limits are too low: its motors are too weak for this policy"
    yield Repair("force_limits", words, {}, Odds.RARE, Physics(strength=10))
    for factor in (0.7, 0.5, 0.33):
        words = f"The model may be too heavy (tried at {factor:.0%} of its mass)"
        yield Repair("body", words, {}, Odds.RARE, Physics(mass=factor), only_helps=True)
    frictions = [*robot.model.geom_friction[collides(robot.model), 0], *robot.model.pair_friction[:, 0]]
    if 0 < (least := min(frictions)) < _SLIPPERY:
        words = f"The model's friction is too low, at {least:g}"
        yield Repair("body", words, {}, Odds.RARE, Physics(friction=0.8 / least))
    if not any(suspect.column("armature").values()):
        words = "The model's joints have no armature, which training may have had"
        yield Repair("armature", words, {"armature": _ARMATURE}, Odds.LOOSE, only_helps=True)
