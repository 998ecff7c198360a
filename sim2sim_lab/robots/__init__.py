"""The robots that ship with the lab, and how a task's config picks and sets up a model."""

from pathlib import Path

import mujoco
from hydra.utils import to_absolute_path

from sim2sim_lab.errors import EnvConfigError
from sim2sim_lab.settings import EnvSettings, require_known
from sim2sim_player.robot import Robot, load_robot

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.xml"))}
INTEGRATORS = {name.removeprefix("mjINT_").lower(): value for name, value in mujoco.mjtIntegrator.__members__.items()}


def find_model(model_file: str) -> Path:
    """Resolve a built-in robot's name, or a path from the folder that the command was started in."""
    path = BUILT_IN.get(model_file) or Path(to_absolute_path(str(Path(model_file).expanduser())))
    if not path.is_file():
        raise EnvConfigError(
            f"env.scene.model_file: there is no file {path}. Give an MJCF file or one of: {', '.join(BUILT_IN)}. "
            "If a run's model has moved, sim2sim-export takes it as --model-file."
        )
    return path


def task_robot(settings: EnvSettings) -> Robot:
    """Load the task's model, with the task's solver settings."""
    robot, solver = load_robot(find_model(settings.scene.model_file)), settings.solver
    option = robot.scene.option
    require_known("env.solver.integrator", [solver.integrator] if solver.integrator else [], INTEGRATORS)
    option.integrator = INTEGRATORS.get(solver.integrator, option.integrator)
    option.iterations = solver.iterations or option.iterations
    return robot
