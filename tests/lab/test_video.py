"""MuJoCo picks its OpenGL at import, so these tests record in a process of their own."""

import ctypes.util
import os
import subprocess
import sys

import imageio.v2 as imageio
import numpy as np
import pytest
from omegaconf import OmegaConf

from sim2sim_lab.evaluation.video import VideoError, open_video

RECORD = """
import sys
import numpy as np
from omegaconf import OmegaConf
from sim2sim_lab.env import Env
from sim2sim_lab.evaluation.rollout import rollout
env = Env(OmegaConf.load("config.yaml"), num_envs=1, training=False)
rollout(env, lambda obs: np.ones((1, 12)), seconds=0.1, video=sys.argv[1])
"""


@pytest.fixture
def record(lab_config, tmp_path):
    OmegaConf.save(lab_config("go2_joystick_flat/motrix"), tmp_path / "config.yaml")
    headless = {
        name: value for name, value in os.environ.items() if not name.endswith(("DISPLAY", "GL", "GL_PLATFORM"))
    }

    def record(name, **variables):
        command = [sys.executable, "-c", RECORD, name]
        return subprocess.run(command, cwd=tmp_path, env=headless | variables, capture_output=True, text=True)

    return record


@pytest.mark.skipif(not ctypes.util.find_library("OSMesa"), reason="needs OSMesa (Debian: libosmesa6)")
def test_video_shows_the_robot_moving(record, tmp_path):
    process = record("new folder/walk.mp4", MUJOCO_GL="osmesa")

    assert process.returncode == 0, process.stderr
    frames = np.array(imageio.mimread(tmp_path / "new folder/walk.mp4"), dtype=int)
    assert frames.shape == (5, 480, 640, 3)
    orange_feet = frames[..., 0] - frames[..., 2] > 60
    assert (orange_feet.sum(axis=(1, 2)) > 300).all()
    assert (orange_feet[0] != orange_feet[-1]).sum() > 300


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can be without OpenGL")
def test_no_opengl_is_an_error_with_the_way_out(record, tmp_path):
    process = record("walk.mp4")

    assert process.returncode == 1
    assert "VideoError: Cannot record a video without OpenGL" in process.stderr
    assert "MUJOCO_GL=osmesa" in process.stderr
    assert "Exception ignored" not in process.stderr
    assert not (tmp_path / "walk.mp4").exists()


def test_gif_plays_in_real_time(tmp_path):
    with open_video(tmp_path / "walk.gif", fps=50) as append:
        for shade in (0, 100, 200):
            append(np.full((16, 16, 3), shade, np.uint8))

    with imageio.get_reader(tmp_path / "walk.gif") as reader:
        assert (len(reader), reader.get_meta_data(0)["duration"]) == (3, 20)


@pytest.mark.parametrize(("name", "message"), [("walk.txt", r"\.mp4 or \.gif"), ("file/walk.mp4", "Cannot write")])
def test_bad_path_is_refused_before_any_frame(tmp_path, name, message):
    (tmp_path / "file").touch()

    with pytest.raises(VideoError, match=message), open_video(tmp_path / name, fps=50):
        pytest.fail("the video was opened")
