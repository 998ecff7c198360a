"""The live env of UniLab 1.5.2, checked by the flag in its own commands and by `check_env`. No run is recorded."""

import os
import random
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest
import torch
import unilab
from omegaconf import OmegaConf
from unilab.base.config_adapter import EnvConfigAdapter, create_env

from hydra_sim2sim import CrossBackendIncompatibleError, ExperimentTracker, check_env
from hydra_sim2sim.runs import open_run

GO2 = "go2_joystick_flat"
SMALL = {"ppo": ["algo.num_envs=8"], "appo": ["algo.num_envs=8", "algo.steps_per_env=8"]}


def stock_model(robot, file, edit=lambda root: None):
    """UniLab's own scene as one file, without the meshes and textures that it would download."""
    folder = Path(unilab.__file__).parent / "assets/robots" / robot
    root = ElementTree.parse(folder / f"{robot}.xml").getroot()
    root.extend(each for each in ElementTree.parse(folder / "scene_flat.xml").getroot() if each.tag != "include")
    for parent in list(root.iter()):
        parent[:] = [each for each in parent if each.tag != "asset" and "mesh" not in each.attrib]
        parent.attrib.pop("material", None)
    edit(root)
    ElementTree.ElementTree(root).write(file)
    return f"env.scene.model_file={file}"


def actuators_in_joint_order(root):
    order = [joint.get("name") for joint in root.find("worldbody").iter("joint")]
    root.find("actuator")[:] = sorted(root.find("actuator"), key=lambda each: order.index(each.get("joint")))


def flipped_axis(root):
    actuators_in_joint_order(root)
    root.find(".//joint[@name='FL_thigh_joint']").set("axis", "0 -1 0")


def turned_imu(root):
    actuators_in_joint_order(root)
    root.find(".//site[@name='imu']").set("quat", "0 0 0 1")


def command(folder, name, algo, task, sim, *arguments):
    line = [Path(sys.executable).with_name(name), "--algo", algo, "--task", task, "--sim", sim, *arguments]
    path = os.pathsep.join([str(Path(__file__).with_name("no_renderer")), *sys.path])
    env = {**os.environ, "PYTHONPATH": path, "TORCHDYNAMO_DISABLE": "1"}  # Its kernels take a minute to compile.
    done = subprocess.run(line, cwd=folder, env=env, capture_output=True, text=True, timeout=900)
    print(done.stdout, done.stderr)  # Shown if the test fails.
    return done


def train(folder, algo, task, *arguments):
    short = [*SMALL[algo], "algo.max_iterations=1", "training.no_play=true", f"training.log_dir={folder}/run"]
    assert command(folder, "train", algo, task, "mujoco", *short, *arguments).returncode == 0
    return folder / "run"


def play_on_motrix(run, algo, task, *arguments):
    short = ["--render-mode", "record", "training.play_steps=2", "training.play_env_num=1"]
    return command(run.parent, "eval", algo, task, "motrix", *short, f"+sim2sim.source_run={run}", *arguments)


def make_env(run, backend, *overrides):
    cfg = OmegaConf.merge(open_run(run).config, OmegaConf.from_dotlist(list(overrides)))
    override = EnvConfigAdapter(cfg, root_dir=".").build_task_env_cfg_override()
    return closing(create_env(cfg, num_envs=2, env_cfg_override={**override, "seed": 1}, sim_backend=backend))


@pytest.fixture(scope="module")
def go2(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go2")
    return train(folder, "ppo", GO2, stock_model("go2", folder / "go2.xml"))


def test_the_flag_refuses_the_stock_go2_on_motrix_and_names_the_swap_and_its_cure(go2):
    done = play_on_motrix(go2, "ppo", GO2, f"env.scene.model_file={go2.parent}/go2.xml")

    error = " ".join(done.stderr.partition("CrossBackendIncompatibleError")[2].split())
    assert done.returncode != 0
    assert "joint_pos, joint_vel" in error
    assert "[0] is FL_hip_joint against FR_hip_joint" in error
    assert "List the actuators in joint order" in error
    assert "Traceback" not in done.stderr
    assert not (go2 / "policy.onnx").exists()


def test_the_go2_plays_on_motrix_once_its_actuators_are_in_joint_order(go2, tmp_path):
    run = shutil.copytree(go2, tmp_path / "run")

    done = play_on_motrix(run, "ppo", GO2, stock_model("go2", tmp_path / "go2.xml", actuators_in_joint_order))

    assert "Played 2 steps" in done.stdout
    assert "(the live env)" in done.stderr
    assert "probes" not in done.stderr  # They were all replayed, and agree.


@pytest.mark.parametrize(("edit", "named"), [(flipped_axis, "body.axis.FL_thigh_joint"), (turned_imu, "gyro|imu")])
def test_another_body_is_refused(go2, tmp_path, edit, named):
    model = stock_model("go2", tmp_path / "go2.xml", edit)
    with make_env(go2, "motrix", model) as env, pytest.raises(CrossBackendIncompatibleError, match=named):
        check_env(go2, env)


def test_a_term_that_reads_another_sensor_is_found_by_the_probes(go2):
    other = "env.observations.policy.terms.base_ang_vel.params.sensor_name=global_angvel"
    with make_env(go2, "mujoco", other) as env, pytest.raises(CrossBackendIncompatibleError, match="base_ang_vel"):
        check_env(go2, env)


def test_a_twin_that_cannot_be_built_is_unchecked(go2, tmp_path):
    run = shutil.copytree(go2, tmp_path / "run")
    (run / "run_config.json").write_text((go2 / "run_config.json").read_text().replace("go2.xml", "gone.xml"))
    with make_env(go2, "mujoco") as env:
        report = check_env(run, env)
    assert "the run's env could not be probed" in str(report)
    assert {"body", "probes.observations"} <= set(report.unchecked)


def test_a_recorded_env_shows_an_edit_to_the_model_file_that_it_was_trained_with(go2, tmp_path):
    model = stock_model("go2", tmp_path / "go2.xml")
    with make_env(go2, "mujoco", model) as env, ExperimentTracker(tmp_path / "run", open_run(go2).config) as tracker:
        tracker.record_env(env)
        assert {"probes.observations", "probes.actions", "body.axis"} <= set(check_env(tracker.log_dir, env).checked)
    stock_model("go2", tmp_path / "go2.xml", flipped_axis)
    with make_env(go2, "mujoco", model) as env, pytest.raises(CrossBackendIncompatibleError, match="FL_thigh_joint"):
        check_env(tmp_path / "run", env)


def test_the_env_and_the_random_streams_go_on_as_if_there_had_been_no_check(go2):
    def rollout(between):
        random.seed(0), np.random.seed(0), torch.manual_seed(0)
        with make_env(go2, "mujoco") as env:
            env.reset()
            between(env)
            seen = [env.step(torch.randn(2, 12)).obs["obs"].tolist() for _ in range(3)]
        return seen, random.random(), np.random.rand()

    assert rollout(lambda env: check_env(go2, env)) == rollout(lambda env: None)


def swaying(model_file, file):
    """A motion clip in which the robot stands and sways."""
    model = mujoco.MjModel.from_xml_path(str(model_file))
    data, frames = mujoco.MjData(model), []
    for frame in range(100):
        data.qpos = model.key("stand").qpos
        data.qpos[7:] += 0.1 * np.sin(frame / 10)
        mujoco.mj_forward(model, data)
        frames.append((data.qpos[7:].copy(), data.xpos.copy(), data.xquat.copy()))
    angles, places, turns = map(np.array, zip(*frames, strict=True))
    still = {"joint_vel": 0 * angles, "body_lin_vel_w": 0 * places, "body_ang_vel_w": 0 * places}
    np.savez(file, fps=[50], joint_pos=angles, body_pos_w=places, body_quat_w=turns, **still)
    return f"env.commands.motion.params.motion_file={file}"


@pytest.mark.parametrize(("algo", "task"), [("appo", "g1_walk_flat"), ("ppo", "g1_motion_tracking")])
def test_the_g1_plays_on_motrix(tmp_path, algo, task):
    arguments = [stock_model("g1", tmp_path / "g1.xml")]
    arguments += [swaying(tmp_path / "g1.xml", tmp_path / "sway.npz")] if "tracking" in task else []

    # The stock walking task has another action scale on Motrix.
    done = play_on_motrix(train(tmp_path, algo, task, *arguments), algo, task, *arguments, "+sim2sim.mode=restore")

    assert "Played 2 steps" in done.stdout
    assert "(the live env)" in done.stderr
    assert "probes" not in done.stderr


def test_the_guides_script_shows_the_swap_with_unilab_alone(go2, monkeypatch, capsys):
    guide = (Path(__file__).parents[2] / "docs/guides/frameworks.md").read_text()
    script = guide.partition("```python\n")[2].partition("```")[0]
    monkeypatch.setattr(sys, "argv", ["swap.py", f"env.scene.model_file={go2.parent}/go2.xml"])

    exec(script, {})

    assert "sim2sim" not in script
    assert {"mujoco 2", "motrix 5"} <= set(capsys.readouterr().out.splitlines())
