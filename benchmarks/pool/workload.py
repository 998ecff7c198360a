"""What every contender is given: a model on torque motors, start states, and a PD law in NumPy."""

from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np

from pyx_pool.arguments import Floats

FULLPHYSICS = int(mujoco.mjtState.mjSTATE_FULLPHYSICS)
GAINS = {"cartpole": (20.0, 2.0), "go2": (25.0, 0.2), "g1": (40.0, 0.5)}


@dataclass(frozen=True)
class Workload:
    model: mujoco.MjModel
    state: Floats
    target: Floats
    kp: float
    kd: float
    qpos: slice  # the actuated joints
    qvel: slice
    state_qpos: slice  # the same joints in a state row
    state_qvel: slice
    nstep: int
    nthread: int

    @property
    def nbatch(self) -> int:
        return len(self.state)

    def pd(self, qpos: Floats, qvel: Floats) -> Floats:
        return self.kp * (self.target - qpos[:, self.qpos]) - self.kd * qvel[:, self.qvel]

    def pd_of_state(self, state: Floats) -> Floats:
        """Not written with `pd`: slicing twice would make the law cost more for those who are handed states."""
        return self.kp * (self.target - state[:, self.state_qpos]) - self.kd * state[:, self.state_qvel]


def add_sensors(spec: mujoco.MjSpec) -> None:
    """What a locomotion task reads: an IMU on the base, and the position and velocity of each site (the feet)."""
    wanted = [(kind, site.name) for site in spec.sites for kind in ("FRAMEPOS", "FRAMELINVEL")]
    wanted += [(kind, "imu") for kind in ("GYRO", "ACCELEROMETER", "VELOCIMETER", "FRAMEQUAT")]
    spec.worldbody.first_body().add_site(name="imu")
    for kind, site in wanted:
        spec.add_sensor(
            type=getattr(mujoco.mjtSensor, f"mjSENS_{kind}"), objtype=mujoco.mjtObj.mjOBJ_SITE, objname=site
        )


def load_with_motors(path: Path) -> mujoco.MjModel:
    """Make every actuator a plain motor, in joint order, so that the PD law is slices and arithmetic for everyone."""
    spec = mujoco.MjSpec.from_file(str(path))
    if not spec.sensors:
        add_sensors(spec)
    model = spec.compile()
    order = np.argsort(model.actuator_trnid[:, 0])
    for name in ("actuator_trnid", "actuator_forcerange", "actuator_forcelimited"):
        getattr(model, name)[:] = getattr(model, name)[order]
    model.actuator_biastype[:] = int(mujoco.mjtBias.mjBIAS_NONE)
    model.actuator_gainprm[:, 0] = model.actuator_gear[:, 0] = 1
    model.actuator_ctrllimited[:] = False
    return model


def make_workload(name: str, path: Path, nbatch: int, nstep: int, nthread: int) -> Workload:
    """Robots start from their first keyframe, settled on the floor, each env with joint targets of its own."""
    model = load_with_motors(path)
    data = mujoco.MjData(model)
    if model.nkey:
        mujoco.mj_resetDataKeyframe(model, data, 0)
    first = model.actuator_trnid[0, 0]
    qpos = slice(int(model.jnt_qposadr[first]), int(model.jnt_qposadr[first]) + model.nu)
    qvel = slice(int(model.jnt_dofadr[first]), int(model.jnt_dofadr[first]) + model.nu)
    (kp, kd), pose = GAINS[name], data.qpos[qpos].copy()
    while data.time < 0.1:
        data.ctrl[:] = kp * (pose - data.qpos[qpos]) - kd * data.qvel[qvel]
        mujoco.mj_step(model, data)

    state = np.empty(mujoco.mj_stateSize(model, FULLPHYSICS))
    mujoco.mj_getState(model, data, state, FULLPHYSICS)
    target = pose + np.random.default_rng(0).uniform(-0.1, 0.1, (nbatch, model.nu))
    in_state = (slice(start + part.start, start + part.stop) for start, part in ((1, qpos), (1 + model.nq, qvel)))
    return Workload(model, np.tile(state, (nbatch, 1)), target, kp, kd, qpos, qvel, *in_state, nstep, nthread)
