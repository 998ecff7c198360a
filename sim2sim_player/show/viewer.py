"""Watch one robot in MuJoCo's own viewer, which opens no port, and steer it with the keyboard."""

import time

import mujoco
import mujoco.viewer
import numpy as np

from sim2sim_player.rollout import Pilot
from sim2sim_player.session import Session
from sim2sim_player.show.staging import Stage
from sim2sim_player.simulation import Simulation

# GLFW's codes. The viewer has a use of its own for every letter and digit.
_UP, _DOWN, _LEFT, _RIGHT, _HOME, _END, _ENTER, _BACKSPACE = 265, 264, 263, 262, 268, 269, 257, 259
_NUDGES = {_UP: (0, 0.1), _DOWN: (0, -0.1), _HOME: (1, 0.1), _END: (1, -0.1), _LEFT: (2, 0.1), _RIGHT: (2, -0.1)}
_HELP = "forward (Up, Down)\nsideways (Home, End)\nturning (Left, Right)\nstop (Enter), restart (Backspace)"
_FRAME = 1 / 50


def watch(session: Session, engine: str = "mujoco") -> None:
    """Play in real time until the window is closed."""
    keys: list[int] = []  # The viewer's thread appends to it.
    everyone = np.ones(1, bool)
    with Simulation(session.robot, [session.spec], engine) as simulation:
        simulation.command = np.array([session.command])
        pilot, stage = Pilot(simulation, [session.spec], session.network), Stage(session.robot, simulation.now.qpos[0])
        panels = {"show_left_ui": False, "show_right_ui": False}
        with mujoco.viewer.launch_passive(stage.model, stage.data, key_callback=keys.append, **panels) as viewer:
            stage.aim(viewer.cam, viewer.opt)
            while viewer.is_running():
                began, key = time.monotonic(), keys.pop(0) if keys else None
                simulation.command = steered(simulation.command, key)
                if key == _BACKSPACE or simulation.now.diverged.any():
                    simulation.reset()
                    pilot = Pilot(simulation, [session.spec], session.network)
                steps = max(1, round(_FRAME / simulation.period))
                for _ in range(steps):
                    pilot.step(simulation.now, everyone)
                with viewer.lock():
                    stage.pose(simulation.now.qpos[0])
                told = "{:.1f} m/s\n{:.1f} m/s\n{:.1f} rad/s".format(*simulation.command[0])
                viewer.set_texts((None, mujoco.mjtGridPos.mjGRID_TOPLEFT, _HELP, told))
                viewer.sync()
                time.sleep(max(0.0, began + steps * simulation.period - time.monotonic()))


def steered(command: np.ndarray, key: int | None) -> np.ndarray:
    """Give the (1, 3) command after a key was pressed."""
    axis, change = _NUDGES.get(key or 0, (0, 0.0))
    return np.zeros((1, 3)) if key == _ENTER else (command + change * np.eye(3)[axis]).round(6) + 0.0
