"""Find what swapping a robot's left and right does to its observations and actions.

A mirrored step is as good an example as the step itself, so a trainer can learn from both. Nothing here knows a joint
or a term by name: it observes random moments and their mirror images, and finds which numbers trade places.
"""

from dataclasses import replace

import numpy as np

from sim2sim_lab.env.locomotion import Env

Swap = tuple[np.ndarray, np.ndarray]
"""`(order, sign)`. The mirror image of (n, width) `rows` is `rows[:, order] * sign`."""
MOMENTS = 32
"""Enough envs to tell any two columns apart."""
_POINT, _AXIS = np.array([1, -1, 1]), np.array([-1, 1, -1])
"""The mirror's factors on a vector, and on a rotation."""


def find_mirror(env: Env) -> dict[str, Swap] | None:
    """Give the swap of `actions` and of each observation group, or None if the task is not the same in a mirror.

    Args:
        env: An env of `MOMENTS` robots without noise. Its episodes are spoiled.
    """
    robot, home, gait = env.robot, env.objective.home, env.settings.gait
    data, ids = robot.posed(home), robot.model.actuator_trnid[:, 0]
    anchors, axes = data.xanchor[ids] - home[:3], data.xaxis[ids]
    order = _nearest(np.hstack([anchors * _POINT, abs(axes)]), np.hstack([anchors, abs(axes)]))
    sign, driven = np.sign((axes * _AXIS * axes[order]).sum(axis=1)), np.array(robot.rows(env.spec.joint_names))
    swaps = {"actions": (_nearest(order[driven, None], driven[:, None]), sign[driven])}
    feet = env.objective.feet(env.now).mean(axis=0) - home[:3]
    partners = _nearest(feet * _POINT, feet)  # The feet trade places, so a mirror image is elsewhere in the gait cycle.
    shifts = (np.take(gait.offsets, partners) - gait.offsets) % 1

    ours = _observe(env, (np.arange(len(order)), np.ones(1)), (np.arange(len(driven)), np.ones(1)), None)
    theirs = _observe(env, (order, sign), swaps["actions"], shifts[0] * gait.period)
    for name in env.observers:
        columns = _nearest(abs(theirs[name].T), abs(ours[name].T))
        swaps[name] = columns, np.sign((ours[name][:, columns] * theirs[name]).sum(axis=0))
    every = swaps | {"feet": (partners, _POINT), "control": (order, sign)}
    agrees = [np.allclose(_swapped(ours[name], every[name]), theirs[name], atol=0.01) for name in ours]
    return swaps if all(agrees) and np.allclose(shifts, shifts[0]) else None


def _observe(env: Env, joints: Swap, actions: Swap, delay: float | None) -> dict[str, np.ndarray]:
    """What follows from the same random moments on every call. With a `delay` in s, from their mirror images."""
    robot, simulation, rng = env.robot, env.simulation, np.random.default_rng(0)
    point, axis = np.ones((2, 3)) if delay is None else (_POINT, _AXIS)
    groups = env.settings.observations.values()
    for _ in range(max(term.history_length for group in groups for term in group.terms.values() if term)):
        shapes = env.now.qpos, env.now.qvel, env.now.last_action, env.now.command
        qpos, qvel, action, command = (rng.normal(0, 0.3, each.shape) for each in shapes)
        qpos[:, 3:7] /= np.linalg.norm(qpos[:, 3:7], axis=1, keepdims=True)
        qpos[:, :7] *= [*point, 1, *axis]
        qvel[:, :6] *= [*point, *axis]
        for rows, index in ((qpos, robot.qpos_index), (qvel, robot.qvel_index)):
            rows[:, index] = _swapped(rows[:, index], joints)
        simulation.place(np.ones(MOMENTS, bool), qpos, qvel)
        told = {"last_action": _swapped(action, actions), "command": command * [*point[:2], axis[2]]}
        now = replace(simulation.now, time=rng.random(MOMENTS) + (delay or 0.0), **told)
        seen = {name: observer.advance(now) for name, observer in env.observers.items()}
    return seen | {"feet": env.objective.feet(now), "control": simulation.actuation.control(now.last_action)[1]}


def _swapped(rows: np.ndarray, swap: Swap) -> np.ndarray:
    return rows[:, swap[0]] * swap[1]


def _nearest(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The index of the nearest of `others` to each row."""
    return ((others**2).sum(axis=1) - 2 * rows @ others.T).argmin(axis=1)
