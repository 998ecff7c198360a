"""Models, states and a plain-MuJoCo reference. A missing extension fails here, at import: nothing skips."""

import subprocess
import sys
import textwrap
from pathlib import Path

import mujoco
import numpy as np
import pytest

import pyx_pool

FULLPHYSICS = mujoco.mjtState.mjSTATE_FULLPHYSICS
CTRL = mujoco.mjtState.mjSTATE_CTRL

# A two-legged thing on the floor, with something behind every part of the state and every user input.
WALKER = """
<mujoco>
  <size nuserdata="2"/>
  <option timestep="0.004" integrator="{integrator}"/>
  <default><joint damping="0.1" armature="0.01"/></default>
  <worldbody>
    <geom name="floor" type="plane" size="5 5 0.1"/>
    <camera name="eye" pos="0 -2 0.3" xyaxes="1 0 0 0 0 1" resolution="64 48" mode="targetbody" target="torso"/>
    <body name="lure" mocap="true" pos="0.1 0 0.4" euler="0 0 20"><site name="lure"/></body>
    <body name="torso" pos="0 0 0.09">
      <freejoint/>
      <geom name="torso" type="box" size="0.15 0.1 0.095" mass="2"/>
      <site name="imu" pos="0.02 0 0.03"/>
      <site name="belly" type="box" size="0.2 0.2 0.12"/>
      <body name="left" pos="0.2 0 0">
        <joint name="left" axis="0 1 0" range="-5 5"/>
        <geom name="left" type="capsule" fromto="0 0 0 0.2 0 -0.06" size="0.035"/>
        <site name="toe" pos="0.2 0 -0.06"/>
      </body>
      <body name="right" pos="-0.2 0 0">
        <joint name="right" axis="0 1 0"/>
        <geom type="capsule" fromto="0 0 0 -0.2 0 -0.06" size="0.035"/>
        <body name="tail" pos="-0.2 0 0.1">
          <joint name="tail" type="ball"/>
          <geom size="0.03" pos="0 0.02 0.05"/>
        </body>
      </body>
    </body>
  </worldbody>
  <tendon><spatial name="leash" stiffness="20" range="0 0.3"><site site="lure"/><site site="imu"/></spatial></tendon>
  <equality>
    <joint joint1="left" joint2="right" solref="0.1 1"/>
    <connect body1="tail" body2="lure" anchor="0 0 0" solref="0.2 1" active="false"/>
  </equality>
  <actuator>{actuators}</actuator>
  <sensor>{sensors}</sensor>
</mujoco>
"""
ACTUATORS = {
    "mixed": '<general name="a" joint="right" dyntype="filter" dynprm="0.02"/><position joint="left" kp="3" kv="0.1"/>',
    "motors": '<motor name="a" joint="right" gear="2"/><motor joint="left" gear="-3"/>',
    "delayed": '<motor name="a" joint="right" nsample="3" delay="0.008"/><motor joint="left"/>',
}
KINEMATIC = """
  <jointpos joint="left"/><jointvel joint="right"/><gyro site="imu"/><velocimeter site="imu"/>
  <magnetometer site="imu"/><ballquat joint="tail"/><ballangvel joint="tail"/><clock/>
  <framepos objtype="site" objname="lure" reftype="site" refname="imu"/><framequat objtype="camera" objname="eye"/>
  <framexaxis objtype="geom" objname="left"/><frameyaxis objtype="body" objname="tail"/>
  <framezaxis objtype="xbody" objname="tail"/><framelinvel objtype="site" objname="toe"/>
  <frameangvel objtype="body" objname="tail" reftype="site" refname="imu"/>
  <subtreecom body="torso"/><subtreelinvel body="torso"/><subtreeangmom body="torso"/>
"""
POSVEL = """
  <tendonpos tendon="leash"/><tendonvel tendon="leash"/><actuatorpos actuator="a"/><actuatorvel actuator="a"/>
  <jointlimitpos joint="left"/><jointlimitvel joint="left"/><tendonlimitpos tendon="leash"/><rangefinder site="toe"/>
  <distance geom1="left" geom2="floor" cutoff="1"/><camprojection site="toe" camera="eye"/><e_potential/>
  <subtreeangmom body="right"/><insidesite site="belly" objtype="site" objname="toe"/>
"""
ACCELERATION = """
  <accelerometer site="imu"/><touch site="belly"/><actuatorfrc actuator="a"/><force site="toe"/>
  <contact geom1="floor" geom2="torso" data="found"/><e_kinetic/>
"""
CONTACTS = '<contact geom1="floor" data="found"/><contact body1="left" data="found dist pos normal" num="2"/>'
SENSORS = {
    "none": "",
    "kinematic": KINEMATIC,
    "posvel": POSVEL,
    "imu": KINEMATIC + '<accelerometer site="imu"/>',
    "contacts": KINEMATIC + CONTACTS + '<accelerometer site="imu"/>',
    "all": KINEMATIC + POSVEL + ACCELERATION,
    "history": '<gyro site="imu" nsample="4" delay="0.008"/><jointpos joint="left" nsample="2" interval="0.008"/>'
    '<accelerometer site="imu" nsample="3"/>',
}


class Reference:
    """The pool's documented numerics, spelled out with mujoco.mj_step and a new MjData for every env."""

    @staticmethod
    def get_state(model, data):
        state = np.empty(mujoco.mj_stateSize(model, FULLPHYSICS))
        mujoco.mj_getState(model, data, state, FULLPHYSICS)
        return state

    @staticmethod
    def load(model, state):
        data = mujoco.MjData(model)
        mujoco.mj_setState(model, data, state, FULLPHYSICS)
        return data

    def forward(self, model, states):
        datas = [self.load(model, state) for state in states]
        for data in datas:
            mujoco.mj_forward(model, data)
        return np.array([data.sensordata for data in datas])

    def open_loop(self, model, states, controls, spec=CTRL, warmstart=None, refresh=False):
        """`controls` is (nbatch, nstep, ncontrol). Returns the last states and sensor data."""
        datas = [self.load(model, state) for state in states]
        for env, data in enumerate(datas):
            data.qacc_warmstart[:] = 0 if warmstart is None else warmstart[env]
            for control in controls[env]:
                mujoco.mj_setState(model, data, control, spec)
                mujoco.mj_step(model, data)
        return self._results(model, datas, refresh)

    def closed_loop(self, model, states, nstep, law, spec=CTRL, warmstart=None, refresh=False):
        """Returns the (states, sensor data) before each substep and after the last."""
        datas = [self.load(model, state) for state in states]
        trace = [(states, self.forward(model, states))]
        for step in range(nstep):
            controls = law(step, *trace[-1])
            for env, data in enumerate(datas):
                data.qacc_warmstart[:] = warmstart[env] if step == 0 and warmstart is not None else 0
                mujoco.mj_setState(model, data, controls[env], spec)
                mujoco.mj_step(model, data)
            trace.append(self._results(model, datas, refresh))
        return trace

    def _results(self, model, datas, refresh):
        states = np.array([self.get_state(model, data) for data in datas])
        sensors = np.array([data.sensordata for data in datas])
        if refresh:
            stages = np.repeat(model.sensor_needstage, model.sensor_dim)
            replaced = (stages != int(mujoco.mjtStage.mjSTAGE_ACC)) | (refresh is True)
            for env, data in enumerate(datas):
                mujoco.mj_forward(model, data)
                sensors[env, replaced] = data.sensordata[replaced]
        return states, sensors


@pytest.fixture(scope="session")
def reference():
    return Reference()


@pytest.fixture(scope="session")
def walker():
    def build(sensors="all", actuators="mixed", integrator="Euler", edit=("", "")):
        xml = WALKER.format(
            sensors=SENSORS.get(sensors, sensors), actuators=ACTUATORS[actuators], integrator=integrator
        )
        assert edit[0] in xml
        return mujoco.MjModel.from_xml_string(xml.replace(*edit))

    return build


@pytest.fixture(scope="session")
def states(reference):
    """Different, moving states near qpos0."""

    def draw(model, nbatch, seed=0):
        rng, data, rows = np.random.default_rng(seed), mujoco.MjData(model), []
        for _ in range(nbatch):
            mujoco.mj_resetData(model, data)
            mujoco.mj_integratePos(model, data.qpos, rng.normal(size=model.nv), 0.004)
            data.qvel[:] = 0.3 * rng.normal(size=model.nv)
            data.act[:] = rng.normal(size=model.na)
            rows.append(reference.get_state(model, data))
        return np.array(rows)

    return draw


@pytest.fixture(scope="session")
def assert_same():
    def check(actual, expected):
        if isinstance(expected, tuple | list):
            for ours, theirs in zip(actual, expected, strict=True):
                check(ours, theirs)
        else:
            assert np.shape(actual) == np.shape(expected)
            np.testing.assert_allclose(actual, expected, atol=1e-12, rtol=0, equal_nan=False)

    return check


@pytest.fixture(scope="session")
def as_c_function():
    """Runs a batched Python law inside the workers, one env at a time."""

    def wrap(law, pool):
        def function(env, step, state, sensordata, control):
            rows = [np.array([pointer[:n]]) for pointer, n in ((state, pool.nstate), (sensordata, pool.nsensordata))]
            for i, value in enumerate(law(step, *rows)[0]):
                control[i] = value

        return pyx_pool.CONTROL_FUNCTION(function)

    return wrap


@pytest.fixture(scope="session")
def lane_data():
    """The MjData that a pool's first thread works in, which shows what work was done."""

    def look(pool):
        with pool._turn as parts:
            return parts.dispatcher.lane_objects[0][1]

    return look


@pytest.fixture
def model(walker):
    return walker()


@pytest.fixture
def pool(model):
    with pyx_pool.BatchEnvPool(model, nbatch=4, nthread=2) as pool:
        yield pool


@pytest.fixture
def state(model, states):
    return states(model, 4)


@pytest.fixture
def run_python(tmp_path):
    """Runs a script on the pyx_pool under test, in a process that may fork, hang or die without taking pytest along."""
    prelude = f"""
        import sys
        sys.path.insert(0, {str(Path(pyx_pool.__file__).parents[1])!r})
        import os, signal, threading, time
        import mujoco, numpy as np
        from pyx_pool import *
        model = mujoco.MjModel.from_xml_string('''<mujoco><worldbody><body><joint name="j" axis="0 1 0"/>
            <geom size=".1" pos=".3 0 0"/></body></worldbody><actuator><motor joint="j"/></actuator>
            <sensor><jointpos joint="j"/></sensor></mujoco>''')
        state = np.zeros((4, 3))
    """

    def run(script):
        code = textwrap.dedent(prelude) + textwrap.dedent(script)
        done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, timeout=240)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
