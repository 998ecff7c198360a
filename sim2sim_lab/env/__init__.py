"""The lab's one env, with its observations, actions and rewards."""

from sim2sim_lab.env.locomotion import Env, Step

__all__ = ["Env", "Step"]
