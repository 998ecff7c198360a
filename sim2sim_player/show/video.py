"""Draw one episode of a trace with MuJoCo's renderer, whatever engine played it."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import imageio.v2 as imageio
import mujoco
import numpy as np

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.text import short
from sim2sim_player.robot import Robot
from sim2sim_player.show.staging import Stage
from sim2sim_player.trace import Trace

FPS, WIDTH, HEIGHT = 25, 640, 480
FORMATS: dict[str, Any] = {".mp4": {"fps": FPS}, ".gif": {"duration": 1000 / FPS, "loop": 0}}


def write_video(
    path: Path, robot: Robot, traces: Sequence[Trace], progress: Callable[[float], None] = lambda share: None
) -> None:
    """Write an .mp4 or a .gif with the traces side by side. Each shows its earliest fall, or else its first episode."""
    if path.suffix.lower() not in FORMATS:
        raise Sim2SimError(f"Cannot write {short(path)}: name a file that ends in .mp4 or .gif.")
    poses = [trace.qpos[np.isfinite(trace.tilt[:, trace.worst]), trace.worst] for trace in traces]
    periods = [trace.seconds / len(trace.tilt) for trace in traces]
    seconds = min(traces[0].seconds, 0.5 + max(len(each) * dt for each, dt in zip(poses, periods, strict=True)))
    stage, camera, options = Stage(robot, poses[0][0]), mujoco.MjvCamera(), mujoco.MjvOption()
    stage.aim(camera, options)
    camera.type = mujoco.mjtCamera.mjCAMERA_FREE
    stage.model.vis.global_.offwidth, stage.model.vis.global_.offheight = WIDTH, HEIGHT
    stage.model.vis.quality.offsamples = 0  # Without a GPU, smoothing takes most of the time.
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="glfw")
            renderer = mujoco.Renderer(stage.model, HEIGHT, WIDTH)
    except Exception as error:  # Each OpenGL loader fails in its own way.
        raise Sim2SimError(
            f"Cannot draw a video without OpenGL ({error}). With no display, set MUJOCO_GL=egl, or install OSMesa "
            "(apt-get install libosmesa6) and set MUJOCO_GL=osmesa."
        ) from None

    def draw(qpos: np.ndarray) -> np.ndarray:
        stage.pose(qpos)
        camera.lookat[:2] = stage.data.subtree_com[robot.base, :2]
        renderer.update_scene(stage.data, camera, options)
        return renderer.render()

    with closing(renderer), imageio.get_writer(path, **FORMATS[path.suffix.lower()]) as writer:
        for time in np.arange(0, seconds, 1 / FPS):
            shown = [each[min(round(time / dt), len(each) - 1)] for each, dt in zip(poses, periods, strict=True)]
            writer.append_data(np.hstack([draw(qpos) for qpos in shown]))
            progress(time / seconds)
