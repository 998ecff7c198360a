"""What a `mujoco.MjModel`'s options do to the whole robot."""

from collections.abc import Collection

from hydra_sim2sim.body import space
from hydra_sim2sim.body.readers.mujoco_actuators import MjModel

_NO_GRAVITY = 128
_FLAGS = {
    "constraint": 1,
    "equality": 2,
    "frictionloss": 4,
    "limit": 8,
    "contact": 16,
    "spring": 32,
    "damper": 64,
    "clampctrl": 256,
}
"""The bits of `mjtDisableBit` that take a force or a limit away. The others choose between ways to compute one."""


def gravity(model: MjModel) -> space.Vector:
    return space.ORIGIN if model.opt.disableflags & _NO_GRAVITY else space.vector(model.opt.gravity)


def physics(model: MjModel, bodies: Collection[int]) -> tuple[str, ...]:
    """`bodies` are the ids of the robot's."""
    found = [f"{flag} disabled" for flag, bit in _FLAGS.items() if model.opt.disableflags & bit]
    found += [f"{name} {value:.3g}" for name in ("density", "viscosity") if (value := getattr(model.opt, name))]
    if (model.opt.density or model.opt.viscosity) and model.opt.wind.any():
        found.append(f"wind {' '.join(f'{part:.3g}' for part in model.opt.wind)}")
    return (*found, *(["gravity compensation"] if model.body_gravcomp[list(bodies)].any() else []))
