from pathlib import Path

import numpy as np
import pytest

from hydra_sim2sim.policy.plain import from_plain
from sim2sim_player.robot import fit, load_robot
from sim2sim_player.simulation import Simulation

ROOT = Path(__file__).parents[2]

# A heavy slab that cannot fall, with three rotors whose inertia is 0.1 kg·m² and on which gravity has no lever.
SLAB = """<mujoco>
  <compiler angle="radian"/>
  <option timestep="0.002"/>
  <default><default class="rotor"><geom size="0.05" mass="100" contype="0" conaffinity="0"/></default></default>
  <worldbody>
    <body name="base" pos="0 0 1">
      <freejoint/>
      <geom name="slab" type="box" size="2 2 0.1" mass="700"/>
      <site name="imu" pos="0.5 0 0" euler="0 0 1.5707963268"/>
      <body name="first" pos="0 0 0.2"><joint name="c_joint"/><geom class="rotor"/>
        <body name="second" pos="0 0 0.2"><joint name="a_joint" axis="1 0 0"/><geom class="rotor"/></body>
      </body>
      <body name="third" pos="0 0 0.6"><joint name="b_joint"/><geom class="rotor"/></body>
    </body>
  </worldbody>
</mujoco>"""
SPEC = {
    "joints": ["a", "b", "c"],
    "default_pose": [0.1, 0.2, 0.3],
    "kp": 10,
    "kd": 1,
    "action_scale": 0.5,
    "control_period": 0.02,
    "terms": ["command"],
}


class Slab:
    """The model's joints run c, a, b, and the policy's a, b, c."""

    def __init__(self, folder):
        self.folder = folder

    def robot(self, old="", new="", extra=""):
        path = self.folder / "slab.xml"
        assert old in SLAB
        path.write_text(SLAB.replace(old, new).replace("</mujoco>", f"{extra}</mujoco>"))
        return load_robot(path)

    def stated(self, **changes):
        return from_plain(SPEC | changes, names_are_kinds=True)

    def spec(self, robot=None, **changes):
        return fit(self.stated(**changes), robot or self.robot())[0]

    def simulation(self, engine="mujoco", physics=None, robot=None, **changes):
        robot = robot or self.robot()
        spec = self.spec(robot, **changes)
        return Simulation(robot, [spec] * len(physics or [0]), engine, physics), spec

    @staticmethod
    def run(simulation, action, steps=1):
        for _ in range(steps):
            simulation.step(np.tile(np.array(action, float), (len(simulation.time), 1)))
        return simulation.now


@pytest.fixture
def slab(tmp_path):
    return Slab(tmp_path)


@pytest.fixture(params=["mujoco", "motrix"])
def engine(request):
    if request.param == "motrix":
        pytest.importorskip("motrixsim")
    return request.param


@pytest.fixture(scope="session")
def go2():
    """The example's bundle and its robot."""
    return ROOT / "examples/go2", ROOT / "sim2sim_lab/robots/go2.xml"
