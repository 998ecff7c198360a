"""The lab's one env: a task's config as a `PolicySpec`, on the player's simulation, with rewards and randomization."""

from sim2sim_lab.env.locomotion import Env, Step

__all__ = ["Env", "Step"]
