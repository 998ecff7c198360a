"""The limbs of a robot and their mirror images, found from its model's shape and not from names."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sim2sim_player.robot import Robot

_NEAR = 0.03
"""Two limbs mirror each other if their ends do to within this, in m."""


@dataclass(frozen=True)
class Limbs:
    """The driven joints, by where they are.

    Attributes:
        chains: Each run of joints without a branch, from the base outward.
        legs: The chains that reach the ground.
        ends: Where each chain's last joint is, forward and to the left of the base, in m.
        twins: Each joint's mirror image, with the sign that turns an angle of one into the other's.
    """

    chains: tuple[tuple[str, ...], ...]
    legs: tuple[tuple[str, ...], ...]
    ends: dict[tuple[str, ...], tuple[float, float]]
    twins: dict[str, tuple[str, float]]

    @property
    def kinds(self) -> list[tuple[str, ...]]:
        """The joints that do one job in every leg, such as all the knees."""
        return list(zip(*self.legs, strict=False))


@lru_cache(maxsize=4)
def find_limbs(robot: Robot, driven: frozenset[str]) -> Limbs:
    """Sort the driven joints of a robot into limbs."""
    model, names = robot.model, [name for name in robot.joints if name in driven]
    parents = {name: _parent(robot, name, driven) for name in names}
    growing: dict[str | None, list[str]] = {}
    for name, parent in parents.items():
        continues = parent is not None and list(parents.values()).count(parent) == 1
        growing[name] = [*(growing.pop(parent) if continues else ()), name]
    chains = tuple(map(tuple, growing.values()))

    qpos = model.qpos0.copy()
    qpos[:7] = 0, 0, 0, 1, 0, 0, 0
    data = robot.posed(qpos)
    tips = {chain: data.xanchor[model.joint(chain[-1]).id].copy() for chain in chains}
    twins = {}
    for one in chains:
        for other in (each for each in chains if each != one and len(each) == len(one)):
            if np.linalg.norm(tips[one] * (1, -1, 1) - tips[other]) < _NEAR:
                for name, twin in zip(one, other, strict=True):
                    axes = data.xaxis[model.joint(name).id] * (-1, 1, -1), data.xaxis[model.joint(twin).id]
                    twins[name] = twin, float(np.copysign(1, np.dot(*axes)))
    lowest = min(tip[2] for tip in tips.values())
    legs = tuple(chain for chain in chains if tips[chain][2] < lowest + 2 * _NEAR)
    return Limbs(chains, legs, {chain: (tip[0], tip[1]) for chain, tip in tips.items()}, twins)


def _parent(robot: Robot, name: str, driven: frozenset[str]) -> str | None:
    """The nearest driven joint toward the base."""
    model = robot.model
    joint = model.joint(name)
    body = joint.bodyid[0]
    while body:
        above = [model.joint(each).name for each in np.flatnonzero(model.jnt_bodyid[: joint.id] == body)]
        if above := [each for each in above if each in driven]:
            return above[-1]
        body = model.body_parentid[body]
    return None
