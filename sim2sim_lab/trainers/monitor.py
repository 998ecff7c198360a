"""Step a training env and keep the figures that every trainer logs."""

from collections import defaultdict, deque
from statistics import fmean

import numpy as np

from sim2sim_lab.env import Env, Step


class Monitor:
    """`obs` is always the latest observation, and `steps` counts the steps of all envs."""

    def __init__(self, env: Env, seed: int) -> None:
        self.env = env
        self.obs = env.reset()
        self.steps = 0
        # Without this, every env that does not fall would time out in the same batch.
        env.episode_length[:] = np.random.default_rng(seed).integers(env.max_episode_length, size=env.num_envs)
        self._running = np.zeros((env.num_envs, 2))  # return and length of the episodes under way
        self._finished: deque[np.ndarray] = deque(maxlen=100)
        self._logs: defaultdict[str, list[float]] = defaultdict(list)

    def step(self, actions: np.ndarray) -> Step:
        step = self.env.step(actions)
        self.obs = step.obs
        self.steps += self.env.num_envs
        self._running[:, 0] += step.reward
        self._running[:, 1] += 1
        done = step.terminated | step.truncated
        self._finished.extend(self._running[done])
        self._running[done] = 0
        for name, value in step.log.items():
            self._logs[name].append(value)
        return step

    def take_scalars(self) -> dict[str, float]:
        """The env's logs since the last call, and the means of the last 100 episodes."""
        scalars = {name: fmean(values) for name, values in self._logs.items()}
        self._logs.clear()
        if self._finished:
            scalars["episode/return"], scalars["episode/length"] = np.mean(self._finished, axis=0).tolist()
        return scalars
