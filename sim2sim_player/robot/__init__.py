"""Load a robot's model file, and fit a policy's description to it."""

from sim2sim_player.robot.fit import fit
from sim2sim_player.robot.model import Robot, load_robot

__all__ = ["Robot", "fit", "load_robot"]
