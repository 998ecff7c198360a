"""Draw poses from either engine with MuJoCo's renderer, and write them to a file."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import imageio.v2 as imageio
import mujoco
import numpy as np

from sim2sim_lab.errors import LabError
from sim2sim_lab.robots.mjcf import RobotFile


class VideoError(LabError):
    """A video cannot be drawn or written."""


class Camera:
    """An offscreen camera that follows the robot's base. It owns an OpenGL context, so use it in a `with`."""

    def __init__(self, robot: RobotFile, width: int = 640, height: int = 480) -> None:
        self._model = model = copy.copy(robot.mjcf.model)
        model.vis.global_.offwidth, model.vis.global_.offheight = width, height
        self._data = mujoco.MjData(model)
        self._standing_height = robot.home[2]
        self._options = mujoco.MjvOption()
        if robot.mjcf.repairs:  # A bare robot file has no lights, and without its meshes little to show but its masses.
            model.vis.headlight.ambient = 0.5
            self._options.flags[mujoco.mjtVisFlag.mjVIS_INERTIA] = not model.nmesh
        self._view = mujoco.MjvCamera()
        self._view.azimuth, self._view.elevation, self._view.distance = 115, -12, 0.4 + 2.3 * self._standing_height
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", module="glfw")
                self._renderer = mujoco.Renderer(model, height, width)
        except Exception as error:  # each OpenGL loader fails in its own way
            raise VideoError(
                f"Cannot record a video without OpenGL ({error}). With no display, install OSMesa "
                "(apt-get install libosmesa6) and set MUJOCO_GL=osmesa, or set MUJOCO_GL=egl if there is a GPU."
            ) from error

    def draw(self, qpos: np.ndarray) -> np.ndarray:
        """An (height, width, 3) uint8 picture of the robot at `qpos`."""
        self._data.qpos = qpos
        mujoco.mj_forward(self._model, self._data)
        self._view.lookat = [qpos[0], qpos[1], 0.8 * self._standing_height]
        self._renderer.update_scene(self._data, self._view, self._options)
        return self._renderer.render()

    def __enter__(self) -> Camera:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._renderer.close()


@contextmanager
def open_video(path: Path, fps: float) -> Iterator[Callable[[np.ndarray], None]]:
    """Yield a function that appends one picture to the file."""
    formats: dict[str, dict[str, Any]] = {".mp4": {"fps": fps}, ".gif": {"duration": 1000 / fps, "loop": 0}}
    options = formats.get(path.suffix.lower())
    if options is None:
        raise VideoError(f"Cannot write {path}: name a file that ends in .mp4 or .gif.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"")  # ffmpeg would report an unwritable path only after the rollout, if at all
    except OSError as error:
        raise VideoError(f"Cannot write {path}: {error.strerror}.") from error
    with imageio.get_writer(path, **options) as writer:
        yield writer.append_data
