"""Observation terms. Each gives one frame's (n, width) values, before any clip or scale.

A term over joints gives all of the robot's, in the model's order. The observer picks those that the spec lists.
"""

from collections.abc import Callable, Iterable
from typing import cast

import numpy as np

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.spec import JOINT_KINDS, KINDS, PolicySpec, Term
from sim2sim_player.control.situation import Frame, Situation, rotation_matrices
from sim2sim_player.robot.clip import Clip

TermFunction = Callable[[Situation, Term], np.ndarray]
_REGISTERED: dict[str, TermFunction] = {}
_TAKERS = {
    "site": ("base_lin_vel", "base_ang_vel", "world_lin_vel", "world_ang_vel", "projected_gravity", "height_scan"),
    **dict.fromkeys(("joints", "zeroed"), (*JOINT_KINDS, "motion_command")),
    **dict.fromkeys(("period", "phase_offsets", "cosine_first", "rest_below"), ("gait_phase",)),
    "offset": ("height_scan",),
}
"""The built-in kinds that read each of a term's options."""


def register_term(name: str) -> Callable[[TermFunction], TermFunction]:
    """Make a decorator that lets a function compute every term called `name`, whatever kind a file gives it.

    The function takes a `Situation` and the `Term`, whose `params` are its own, and returns (n, width) numbers. It
    should keep no state. The term's clip, scale and history are applied afterwards.
    """

    def register(function: TermFunction) -> TermFunction:
        _REGISTERED[name] = function
        return function

    return register


def unknown_terms(terms: Iterable[Term]) -> list[str]:
    """Say what is needed for each term that has no function."""
    way_out = f"what it holds, out of {', '.join(KINDS)}. Or compute it with sim2sim_player.register_term"
    return [f"terms.{term.name}.kind: {way_out}" for term in terms if not term.kind and term.name not in _REGISTERED]


def unused_options(spec: PolicySpec) -> list[str]:
    """Say which options are given to a built-in term that does not read them."""
    return [
        f"terms.{term.name}.{option} has no effect on a term of the kind {term.kind}."
        for term in spec.terms or ()
        for option, kinds in _TAKERS.items()
        if term.name not in _REGISTERED and term.kind not in kinds
        if getattr(term, option) and getattr(term, option) != spec.joint_names
    ]


def hears_command(terms: Iterable[Term]) -> bool:
    """Tell whether a term holds the command. Any of the user's own may."""
    return any(term.kind == "command" or term.name in _REGISTERED for term in terms)


def term_function(term: Term) -> TermFunction:
    """Find the function that is registered for a term's name, or else that of its kind."""
    if needed := unknown_terms([term]):
        raise Sim2SimError(f"The player needs {needed[0]}.")
    return _REGISTERED.get(term.name) or BUILT_IN[term.kind or ""]


def _frame(now: Situation, term: Term) -> Frame:
    return now.frames[term.site] if term.site else now.base


def _gait_phase(now: Situation, term: Term) -> np.ndarray:
    angle = 2 * np.pi * (now.time[:, None] / cast(float, term.period) + (term.phase_offsets or (0.0,)))
    clock = np.hstack([np.cos(angle), np.sin(angle)] if term.cosine_first else [np.sin(angle), np.cos(angle)])
    return clock * (np.linalg.norm(now.command, axis=1, keepdims=True) >= term.rest_below) if term.rest_below else clock


def _height_scan(now: Situation, term: Term) -> np.ndarray:
    """On flat ground every point is as far below the base as the next."""
    ground = now.robot.ground_height(now.robot.model.qpos0[:2])
    return np.repeat(_frame(now, term).position[:, 2:] - ground - (term.offset or 0.0), term.width or 0, axis=1)


def _motion_command(now: Situation, term: Term) -> np.ndarray:
    clip, robot = cast(Clip, now.clip), now.robot
    return np.hstack(
        [clip.at(clip.qpos, now.time)[:, robot.qpos_index], clip.at(clip.qvel, now.time)[:, robot.qvel_index]]
    )


def _motion_anchor_pos(now: Situation, term: Term) -> np.ndarray:
    clip = cast(Clip, now.clip)
    anchor = now.frames[clip.anchor]
    return anchor.from_world(clip.at(clip.anchor_pose, now.time)[:, :3] - anchor.position)


def _motion_anchor_ori(now: Situation, term: Term) -> np.ndarray:
    """The first two columns of the rotation from the clip's anchor to the robot's, row by row."""
    clip = cast(Clip, now.clip)
    wanted = rotation_matrices(clip.at(clip.anchor_pose, now.time)[:, 3:])
    return (now.frames[clip.anchor].rotation.transpose(0, 2, 1) @ wanted)[:, :, :2].reshape(-1, 6)


BUILT_IN: dict[str, TermFunction] = {
    "base_lin_vel": lambda now, term: _frame(now, term).lin_vel,
    "base_ang_vel": lambda now, term: _frame(now, term).ang_vel,
    "world_lin_vel": lambda now, term: _frame(now, term).world_lin_vel,
    "world_ang_vel": lambda now, term: _frame(now, term).to_world(_frame(now, term).ang_vel),
    "projected_gravity": lambda now, term: -_frame(now, term).rotation[:, 2],
    "command": lambda now, term: now.command,
    "joint_pos_rel": lambda now, term: now.joint_pos - now.default_pose,
    "joint_pos": lambda now, term: now.joint_pos,
    "joint_vel": lambda now, term: now.joint_vel,
    "last_action": lambda now, term: now.last_action,
    "gait_phase": _gait_phase,
    "height_scan": _height_scan,
    "motion_command": _motion_command,
    "motion_anchor_pos": _motion_anchor_pos,
    "motion_anchor_ori": _motion_anchor_ori,
}
