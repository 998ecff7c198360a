"""UniLab 1.5.2, trained for two iterations and played with its own commands."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
LEGS = {"FL": (1, 1), "FR": (1, -1), "RL": (-1, 1), "RR": (-1, -1)}
RUNS = Path("logs/rsl_rl_ppo/Go2JoystickFlat")
OUTPUTS = Path("outputs/sim2sim/Go2JoystickFlat")
SHORT_PLAY = ("--render-mode", "record", "training.play_steps=2", "training.play_env_num=1")
NO_PLAY = "training.no_play=true"


def quadruped():
    """A box on four legs, with the names that UniLab's Go2 task looks up. Its own model needs a download."""
    legs = "".join(
        f"""<body name="{leg}_hip" pos="{0.19 * x} {0.1 * y} 0">
          <joint name="{leg}_hip_joint" axis="1 0 0"/><geom size="0.04"/>
          <body name="{leg}_thigh">
            <joint name="{leg}_thigh_joint"/><geom type="capsule" fromto="0 0 0 0 0 -0.2" size="0.03"/>
            <body name="{leg}_calf" pos="0 0 -0.2">
              <joint name="{leg}_calf_joint"/><geom name="{leg}" pos="0 0 -0.2" size="0.03" contype="1"/>
        </body></body></body>"""
        for leg, (x, y) in LEGS.items()
    )
    joints = [f"{leg}_{part}" for leg in LEGS for part in ("hip", "thigh", "calf")]
    motors = "".join(f'<position name="{joint}" joint="{joint}_joint" kp="35"/>' for joint in joints)
    feet = "".join(
        f'<framepos name="{leg}_pos" objtype="geom" objname="{leg}"/>'
        f'<contact name="{leg}_foot_contact" geom1="floor" geom2="{leg}" data="found" num="1" reduce="mindist"/>'
        for leg in LEGS
    )
    pose = "0 0.8 -1.5 " * 4
    return f"""<mujoco>
      <compiler angle="radian"/>
      <default>
        <joint axis="0 1 0" range="-3 3" armature="0.01" damping="0.5"/><geom contype="0" conaffinity="0"/>
      </default>
      <worldbody>
        <geom name="floor" type="plane" size="0 0 1" conaffinity="1"/>
        <body name="base" pos="0 0 0.33">
          <freejoint/><site name="imu"/><geom type="box" size="0.18 0.07 0.05"/>{legs}
        </body>
      </worldbody>
      <actuator>{motors}</actuator>
      <sensor>
        <gyro name="gyro" site="imu"/><velocimeter name="local_linvel" site="imu"/>
        <framezaxis name="upvector" objtype="site" objname="imu"/>{feet}
      </sensor>
      <keyframe><key name="home" qpos="0 0 0.33 1 0 0 0 {pose}" ctrl="{pose}"/></keyframe>
    </mujoco>"""


class UniLab:
    def __init__(self, folder):
        self.folder = folder

    def run(self, command, sim, *arguments, algo="ppo"):
        task = ["--algo", algo, "--task", "go2_joystick_flat", "--sim", sim]
        line = [Path(sys.executable).with_name(command), *task, f"env.scene.model_file={self.folder / 'go2.xml'}"]
        done = subprocess.run(
            [*line, *arguments],
            cwd=self.folder,
            env={**os.environ, "PYTHONPATH": os.pathsep.join([str(HERE / "no_renderer"), *sys.path])},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        print(done.stdout)  # Shown if the test fails.
        return done

    def train(self, name, *arguments, algo="ppo"):
        short = ["algo.num_envs=16", "algo.max_iterations=2", f"training.log_dir={RUNS / name}"]
        done = self.run("train", "mujoco", *short, *arguments, algo=algo)
        assert done.returncode == 0
        return done.stdout

    def eval(self, sim, *arguments, algo="ppo"):
        return self.run("eval", sim, *SHORT_PLAY, *arguments, algo=algo)

    def files(self, name):
        return {file: file.read_bytes() for file in (self.folder / RUNS / name).rglob("*") if file.is_file()}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Two runs. `B` is the newer, which UniLab loads when left to itself, and has another activation."""
    unilab = UniLab(tmp_path_factory.mktemp("unilab"))
    (unilab.folder / "go2.xml").write_text(quadruped())
    unilab.train("A", NO_PLAY)
    unilab.train("B", NO_PLAY, "algo.actor.activation=tanh")
    return unilab


@pytest.fixture
def unilab(trained, tmp_path):
    shutil.copytree(trained.folder, tmp_path / trained.folder.name)
    return UniLab(tmp_path / trained.folder.name)


def test_run_from_mujoco_is_the_one_that_plays_in_motrix_and_its_lost_gains_are_named(unilab):
    before = unilab.files("")

    done = unilab.eval("motrix", "+sim2sim.source_run=A")

    assert done.returncode == 0
    assert f"Loading latest model: {unilab.folder / RUNS}/A/model_1.pt" in done.stdout
    assert "Played 2 steps" in done.stdout
    report = done.stdout.partition("Loading latest model")[0]
    assert "UniLab" in report
    assert "env.events.pd_gains" in report
    assert (unilab.folder / OUTPUTS / "A/policy.onnx").is_file()
    assert unilab.files("") == before


def test_run_that_is_also_named_by_load_run_gets_its_export(unilab):
    unilab.eval("mujoco", "+sim2sim.source_run=A", "--load-run", "A")

    assert (unilab.folder / RUNS / "A/policy.onnx").is_file()
    assert not (unilab.folder / OUTPUTS).exists()


def test_another_algorithm_is_refused(unilab):
    done = unilab.eval("mujoco", f"+sim2sim.source_run={RUNS}/A", "+sim2sim.mode=restore", algo="appo")

    assert "algo.algo" in done.stdout.partition("CrossBackendIncompatibleError")[2]


def test_checkpoint_that_the_flag_names_is_loaded_into_the_network_that_it_was_trained_with(unilab):
    import onnx

    done = unilab.eval("mujoco", f"+sim2sim.source_run={RUNS}/B/model_0.pt")

    assert f"Loading latest model: {unilab.folder / RUNS}/B/model_0.pt" in done.stdout
    operators = {node.op_type for node in onnx.load(unilab.folder / OUTPUTS / "B/policy.onnx").graph.node}
    assert "Tanh" in operators
    assert "Elu" not in operators


@pytest.mark.parametrize(
    ("arguments", "named"),
    [(["--load-run", "B"], "algo.load_run"), (["env.actions.joint_pos.scale=0.5"], "env.actions.joint_pos.scale")],
    ids=["another run", "another action scale"],
)
def test_conflict_is_refused_before_the_env_exists(unilab, arguments, named):
    before = unilab.files("")
    (unilab.folder / "go2.xml").unlink()  # Making the env would fail with another error.

    done = unilab.eval("motrix", f"+sim2sim.source_run={RUNS}/A", *arguments)

    assert done.returncode != 0
    assert named in done.stdout.partition("CrossBackendIncompatibleError")[2]
    assert "Traceback" not in done.stdout
    assert unilab.files("") == before


@pytest.mark.parametrize(
    ("algo", "option"), [("ppo", "mode=finetune"), ("ppo", "allow=[@objective]"), ("appo", "mode=finetune")]
)
def test_fine_tuned_run_is_the_one_that_is_played_and_exported(unilab, algo, option):
    source = "A" if algo == "ppo" else "appo"
    if algo != "ppo":
        unilab.train(source, NO_PLAY, algo=algo)
    before = unilab.files(source)
    flags = [f"+sim2sim.source_run={RUNS / source}", f"+sim2sim.{option}", "reward.contact.weight=1"]

    output = unilab.train("C", *flags, *SHORT_PLAY, algo=algo)

    assert "training starts from" in " ".join(output.split())
    assert algo != "ppo" or f"Resuming from {unilab.folder / RUNS}/A/model_1.pt" in output
    saved = json.loads((unilab.folder / RUNS / "C/run_config.json").read_text())["config"]
    assert (saved["algo"]["load_run"], saved["reward"]["contact"]["weight"]) == (str(unilab.folder / RUNS / source), 1)
    assert (unilab.folder / RUNS / "C/policy.onnx").is_file()
    assert unilab.files(source) == before
