"""Observation terms, and their layout in each group's vector."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from sim2sim_lab.engines.base import State
from sim2sim_lab.errors import EnvConfigError
from sim2sim_lab.robots.joints import Joints
from sim2sim_lab.settings import EnvSettings, ObservationGroup, ObservationTerm, require_known


@dataclass(frozen=True)
class Situation:
    """All that a policy may be shown, one row for each env."""

    joints: Joints
    state: State
    command: np.ndarray  # forward and sideways speed in m/s, yaw rate in rad/s
    last_action: np.ndarray
    phase: np.ndarray  # (n,) gait cycles since the clock's zero

    @cached_property
    def base_lin_vel(self) -> np.ndarray:
        return np.einsum("nij,ni->nj", self.state.rotation, self.state.qvel[:, :3])

    @cached_property
    def joint_offsets(self) -> np.ndarray:
        return self.state.qpos[:, self.joints.qpos_index] - self.joints.default_pose


def _gait_clock(now: Situation) -> np.ndarray:
    angle = 2 * np.pi * now.phase
    return np.stack([np.sin(angle), np.cos(angle)], axis=1)


# Vectors are in the base frame, and joints in the action's order.
TERMS: dict[str, Callable[[Situation], np.ndarray]] = {
    "base_lin_vel": lambda now: now.base_lin_vel,
    "base_ang_vel": lambda now: now.state.qvel[:, 3:6],
    "projected_gravity": lambda now: -now.state.rotation[:, 2],
    "command": lambda now: now.command,
    "joint_pos": lambda now: now.joint_offsets,
    "joint_pos_abs": lambda now: now.state.qpos[:, now.joints.qpos_index],
    "joint_vel": lambda now: now.state.qvel[:, now.joints.qvel_index],
    "last_action": lambda now: now.last_action,
    "gait_clock": _gait_clock,
}
# What `hydra_sim2sim` calls each term. A term that is not listed is recorded by its name alone.
KINDS = {
    name: name for name in ("base_lin_vel", "base_ang_vel", "projected_gravity", "command", "joint_vel", "last_action")
}
KINDS |= {"joint_pos": "joint_pos_rel", "joint_pos_abs": "joint_pos", "gait_clock": "gait_phase"}
JOINT_TERMS = ("joint_pos", "joint_pos_abs", "joint_vel")


class Observer:
    """Lays out `env.observations`, and keeps its history. It returns fresh (n, width) float32 arrays.

    With a generator `rng`, noise is added to the `actor` group. A critic always sees the truth.
    """

    def __init__(self, settings: EnvSettings, actuated: Joints, now: Situation, rng: Generator | None) -> None:
        self._options = {"actor": ObservationGroup({}), **settings.observations}
        self._noise, self._rng = settings.noise_config or {}, rng
        require_known("env.noise_config", self._noise, TERMS)
        self.groups: dict[str, dict[str, TermHistory]] = {}
        for name, group in self._options.items():
            key = f"env.observations.{name}"
            terms = {term: options for term, options in group.terms.items() if options is not None}
            require_known(f"{key}.terms", terms, TERMS)
            if not terms:
                raise EnvConfigError(f"{key}.terms needs at least one of: {', '.join(TERMS)}.")
            if group.history_by_frame and len({options.history_length for options in terms.values()}) > 1:
                raise EnvConfigError(f"{key}.history_by_frame needs the same history_length on every term.")
            self.groups[name] = {
                term: TermHistory(f"{key}.terms.{term}", term, options, group.scale_first, actuated, now)
                for term, options in terms.items()
            }
        self.widths = {
            name: {term: history.frames[0].size for term, history in terms.items()}
            for name, terms in self.groups.items()
        }

    def advance(self, now: Situation) -> dict[str, np.ndarray]:
        """The observation after one more control step."""
        for frames, frame in self._measure(now):
            frames[:, :-1] = frames[:, 1:]
            frames[:, -1] = frame
        return {name: self._vector(name) for name in self.groups}

    def restart(self, envs: np.ndarray, now: Situation) -> dict[str, np.ndarray]:
        """The observation after the envs in the mask have restarted. Their history repeats its first frame."""
        for frames, frame in self._measure(now):
            frames[envs] = frame[envs, None]
        return {name: self._vector(name) for name in self.groups}

    def _measure(self, now: Situation) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each term's history, and its new frame."""
        for name, terms in self.groups.items():
            for term, history in terms.items():
                value = history.raw(now)
                if self._rng and name == "actor" and (amplitude := self._noise.get(term)):
                    value = value + self._rng.uniform(-amplitude, amplitude, value.shape)
                yield history.frames, history.scaled(value)

    def _vector(self, name: str) -> np.ndarray:
        options = self._options[name]
        terms = [history.frames[:, :: -1 if options.newest_first else 1] for history in self.groups[name].values()]
        if options.history_by_frame:
            terms = [np.concatenate(terms, axis=2)]
        return np.concatenate([frames.reshape(len(frames), -1) for frames in terms], axis=1)


class TermHistory:
    """One term of one group. `frames` is (n, history_length, width), with the oldest first."""

    def __init__(
        self, key: str, name: str, options: ObservationTerm, scale_first: bool, actuated: Joints, now: Situation
    ) -> None:
        if options.joints is not None and name not in JOINT_TERMS:
            raise EnvConfigError(f"{key}.joints: only {', '.join(JOINT_TERMS)} take joints.")
        require_known(f"{key}.joints", options.joints or [], actuated.names)
        self.name, self.options, self.scale_first = name, options, scale_first
        self._joints = None if options.joints is None else actuated.select(options.joints)
        count, width = self.raw(now).shape
        scales = options.scale if isinstance(options.scale, list) else [options.scale] * width
        if len(scales) != width or not all(isinstance(scale, int | float) for scale in scales):
            raise EnvConfigError(f"{key}.scale must be a number or a list of {width} numbers, not {options.scale!r}.")
        if options.clip is not None and (len(options.clip) != 2 or not options.clip[0] <= options.clip[1]):
            raise EnvConfigError(f"{key}.clip must be [low, high], not {options.clip}.")
        if options.history_length < 1:
            raise EnvConfigError(f"{key}.history_length must be at least 1, not {options.history_length}.")
        self.frames = np.zeros((count, options.history_length, width), np.float32)

    def raw(self, now: Situation) -> np.ndarray:
        return TERMS[self.name](now if self._joints is None else replace(now, joints=self._joints))

    def scaled(self, value: np.ndarray) -> np.ndarray:
        scale, clip = self.options.scale, self.options.clip
        if clip is None:
            return value * scale
        return (value * scale).clip(clip[0], clip[1]) if self.scale_first else value.clip(clip[0], clip[1]) * scale
