"""Hold three Go2s of different masses at their home pose for a second. Run it from the repository's root."""

import mujoco
import numpy as np

from pyx_pool import BatchEnvPool, PDController

model = mujoco.MjModel.from_xml_path("sim2sim_lab/robots/go2.xml")
base, added = model.jnt_bodyid[0], np.array([0, 4, 8])
masses = np.tile(model.body_mass, (3, 1))
masses[:, base] += added
home = model.key("home").qpos[model.jnt_qposadr[model.actuator_trnid[:, 0]]]

with BatchEnvPool(model, nbatch=3) as pool:
    state, _ = pool.reset(range(3), pool.state_from(["home"] * 3), randomization={"body_mass": masses})
    state, last, every = pool.step(
        state,
        nstep=round(1 / model.opt.timestep),
        control_callback=PDController(kp=35, kd=0.5, target=home),
        warmstart="carry",
        outputs=["xpos"],
        trajectory=["qfrc_actuator"],
    )

for kg, xpos, torques in zip(added, last["xpos"], every["qfrc_actuator"], strict=True):
    print(
        f"added {kg} kg: the base is at {xpos[base, 2]:.3f} m, and the largest torque was {abs(torques).max():.1f} N·m"
    )
