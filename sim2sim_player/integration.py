"""Choose a timestep and an integrator under which a policy's gains are stable."""

import math

import mujoco
import numpy as np

from sim2sim_player.engines.base import Dynamics
from sim2sim_player.robot import Robot

_LIMIT = 4.0
"""A step of a damped spring is stable while the eigenvalues of `inv(M) (2 dt Kd + dt² Kp)` are below this."""
_SHORTEST = 1e-4


def stabilize(
    option: mujoco.MjOption, robot: Robot, dynamics: Dynamics, qpos: np.ndarray, longest: float, period: float
) -> list[str]:
    """Set the timestep and, only if the model's own would be unstable, the integrator.

    Args:
        option: The scene's options, which are changed.
        robot: The model.
        dynamics: The gains of every env. The stiffest decide.
        qpos: The pose at which the inertia is taken.
        longest: The timestep that is asked for, in s.
        period: The time in s that must be a whole number of steps.

    Returns:
        A sentence for each change that stability called for.
    """
    model, data, joints = robot.model, robot.posed(qpos), robot.qvel_index
    mujoco.mj_forward(model, data)
    inertia = np.zeros((model.nv, model.nv))
    for dof, unit in enumerate(np.eye(model.nv)):
        mujoco.mj_mulM(model, data, inertia[dof], unit)
    inertia[joints, joints] += dynamics.armature.min(axis=0) - model.dof_armature[joints]
    kp, kd = np.zeros((2, model.nv))
    kp[joints], kd[joints] = dynamics.stiffness.max(axis=0), dynamics.damping.max(axis=0)

    def is_stable(dt: float, is_implicit: bool) -> bool:
        damps_implicitly = is_implicit or not option.disableflags & mujoco.mjtDisableBit.mjDSBL_EULERDAMP
        implicit = is_implicit * kd + damps_implicitly * model.dof_damping
        pull = np.diag(2 * dt * (kd + model.dof_damping) + dt**2 * kp)
        return np.linalg.eigvals(np.linalg.solve(inertia + dt * np.diag(implicit), pull)).real.max() < _LIMIT

    notes = []
    option.timestep = asked = period / math.ceil(period / longest - 1e-6)
    explicit = (mujoco.mjtIntegrator.mjINT_EULER, mujoco.mjtIntegrator.mjINT_RK4)
    if option.integrator in explicit and not is_stable(asked, False):
        option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        notes.append(f"These gains are unstable under the model's integrator at {asked:g} s, so implicitfast is used.")
    while option.timestep > _SHORTEST and not is_stable(option.timestep, option.integrator not in explicit):
        option.timestep /= 2
    if option.timestep < asked:
        notes.append(f"These gains are unstable at a timestep of {asked:g} s, so {option.timestep:g} s is used.")
    return notes
