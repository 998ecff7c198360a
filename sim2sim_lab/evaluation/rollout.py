"""Play one episode in each env at a fixed forward speed, and measure how the robot walked."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sim2sim_lab.env import Env
from sim2sim_lab.errors import LabError
from sim2sim_lab.evaluation.video import Camera, open_video
from sim2sim_lab.policy import Policy


@dataclass(frozen=True)
class WalkResult:
    """Means over the episodes. One that falls counts as lying still for the rest of its time."""

    episodes: int
    falls: int
    commanded_speed: float
    speed: float  # m/s along the robot's heading, from a standing start
    episode_return: float
    foot_lift: float  # m that a foot rises in each gait cycle, for the foot that rises least


def rollout(
    env: Env, policy: Policy, speed: float = 0.6, seconds: float = 5.0, video: str | Path | None = None
) -> WalkResult:
    """`video` names a file (.mp4 or .gif) to record the first env in, until it falls."""
    if not 0 < seconds < np.inf or not np.isfinite(speed):
        raise LabError(f"A rollout needs a time above zero and a finite speed, not {seconds} s at {speed} m/s.")
    settings = env.settings
    steps = settings.steps(seconds)
    standing = np.ones(env.num_envs, dtype=bool)
    returns = np.zeros(env.num_envs)
    speeds = np.zeros((steps, env.num_envs))
    heights = np.full((steps, env.num_envs, len(settings.scene.feet)), np.nan)

    with ExitStack() as stack:
        if video is not None:
            camera = stack.enter_context(Camera(env.robot))
            record = stack.enter_context(open_video(Path(video), fps=1 / settings.ctrl_dt))
        for name, value in {"held_command": (speed, 0.0, 0.0), "max_episode_length": steps + 1}.items():
            stack.callback(setattr, env, name, getattr(env, name))
            setattr(env, name, value)

        obs = env.reset()
        for index in range(steps):
            if video is not None and standing[0]:
                record(camera.draw(env.situation.state.qpos[0]))
            step = env.step(policy(obs))
            obs, state = step.obs, env.situation.state
            returns += standing * step.reward
            standing &= ~step.terminated
            heading = np.arctan2(state.rotation[:, 1, 0], state.rotation[:, 0, 0])
            speeds[index] = standing * (state.qvel[:, 0] * np.cos(heading) + state.qvel[:, 1] * np.sin(heading))
            heights[index, standing] = state.feet[standing, :, 2]

    return WalkResult(
        episodes=env.num_envs,
        falls=int((~standing).sum()),
        commanded_speed=speed,
        speed=float(speeds.mean()),
        episode_return=float(returns.mean()),
        foot_lift=_foot_lift(heights, settings.steps(settings.gait.period)),
    )


def _foot_lift(heights: np.ndarray, cycle_steps: int) -> float:
    """`heights` is (step, env, foot), and NaN after a fall."""
    cycles = np.array_split(heights, max(1, len(heights) // cycle_steps))
    rises = np.nan_to_num([np.ptp(cycle, axis=0) for cycle in cycles])
    return float(rises.mean(axis=0).min(axis=1).mean())
