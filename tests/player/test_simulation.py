"""Actions, delays and varied physics, in both engines."""

import mujoco
import numpy as np
import pytest

from sim2sim_player.simulation import Physics, Simulation

PAIR = '<worldbody><geom name="floor" type="plane" size="0 0 1"/></worldbody><contact><pair geom1="floor" geom2="slab" friction="0.5 0.5" solref="0.015 1" solimp="0.91 0.95 0.001"/></contact>'  # noqa: E501


@pytest.mark.parametrize(
    ("changes", "torque"),
    [
        ({}, 10 * (0.2 + 0.5 * 2 - 0.5) - 3),
        ({"action_offset": 0}, 10 * (0.5 * 2 - 0.5) - 3),
        ({"output_clip": 1}, 10 * (0.2 + 0.5 - 0.5) - 3),
        ({"action_clip": [0, 1]}, 10 * (1 - 0.5) - 3),
        ({"force_limits": [-1, 2]}, 2),
        ({"action_type": "relative_position"}, 10 * 0.5 * 2 - 3),
        ({"action_type": "velocity", "kd": 2}, 2 * (0.5 * 2 - 3)),
        ({"action_type": "effort", "kp": None, "kd": None}, 0.5 * 2),
    ],
)
def test_each_type_of_action_gives_the_torque_worked_by_hand(slab, engine, changes, torque):
    """The joint b is at 0.5 rad and turns at 3 rad/s. The network gives 2."""
    simulation, _ = slab.simulation(engine, control_period=1e-4, **changes)
    qpos, qvel = np.array([[0, 0, 5, 1, 0, 0, 0, 0.3, 0.1, 0.5]]), np.array([[0, 0, 0, 0, 0, 0, 0, 0, 3.0]])
    simulation.place(np.ones(1, bool), qpos, qvel)
    before = simulation.now

    after = slab.run(simulation, [0, 2, 0])

    assert simulation.dynamics.torque(simulation.control, before.joint_pos, before.joint_vel)[0, 2] == pytest.approx(
        torque
    )
    assert 0.1 * (after.joint_vel[0, 2] - 3) / 1e-4 == pytest.approx(torque, rel=0.01)


def test_steps_equal_a_plain_loop_of_pd_torques(slab):
    robot = slab.robot(extra="<actuator>" + "".join(f'<motor joint="{x}_joint"/>' for x in "abc") + "</actuator>")
    simulation, _ = slab.simulation(robot=robot)
    data, action = mujoco.MjData(robot.original), np.array([1.0, -2.0, 0.5])
    data.qpos = simulation.now.qpos[0]
    for _ in range(50):
        data.ctrl = 10 * ([0.1, 0.2, 0.3] + 0.5 * action - data.qpos[[8, 9, 7]]) - data.qvel[[7, 8, 6]]
        mujoco.mj_step(robot.original, data)

    assert slab.run(simulation, action, 5).qpos[0] == pytest.approx(data.qpos, abs=1e-10)


def test_a_joint_that_the_policy_leaves_is_held_at_its_pose(slab, engine):
    held = {"b": {"default_pose": 0.4, "kp": 20, "kd": 3}}
    simulation, _ = slab.simulation(engine, joints=["a", "c"], default_pose=0, held=held)
    simulation.reset(joint_offsets=np.array([[0, 0, 0.5]]))

    assert slab.run(simulation, [0, 0], 75).joint_pos[0, 2] == pytest.approx(0.4, abs=1e-3)


def test_delays_add_up_and_hold_for_each_env_alone(slab):
    robot = slab.robot()
    prompt, late = (slab.spec(robot, action_type="effort", kd=0, action_delay=steps) for steps in (0, 1))
    physics = [Physics(), Physics(), Physics(delay=0.006), Physics(delay=0.006)]

    speeds = slab.run(Simulation(robot, [prompt, late, prompt, late], physics=physics), [0, 2, 0], 2).joint_vel[:, 2]

    assert speeds == pytest.approx([0.4, 0.2, 0.34, 0.14], rel=1e-3)  # 10 rad/s², for what is left of 40 ms


def test_an_env_with_a_longer_period_skips_actions(slab):
    robot = slab.robot()
    simulation = Simulation(robot, [slab.spec(robot, control_period=period) for period in (0.01, 0.02)])

    slab.run(simulation, [1, 1, 1])

    assert slab.run(simulation, [2, 2, 2]).last_action[:, 0].tolist() == [2, 1]
    assert simulation.time == pytest.approx([0.02, 0.02])


@pytest.mark.parametrize("extra", ["", PAIR], ids=["geoms", "pair"])
def test_friction_scales_what_the_contacts_use(slab, engine, extra):
    robot = slab.robot(extra=extra)
    simulation, _ = slab.simulation(engine, [Physics(friction=0.1), Physics(friction=0.2)], robot)
    slab.run(simulation, [0, 0, 0], 10)
    simulation.push(np.ones(2, bool), np.array([[1.0, 0], [1.0, 0]]))

    slowed = 1 - slab.run(simulation, [0, 0, 0], 15).qvel[:, 0]

    assert slowed == pytest.approx(np.array([0.1, 0.2]) * (0.5 if extra else 1) * 9.81 * 0.3, rel=0.15)


def test_gains_and_mass_vary_for_each_env_and_outlast_a_reset(slab, engine):
    physics = [Physics(), Physics(kp=2), Physics(mass=2)]
    simulation, _ = slab.simulation(engine, physics, control_period=0.002)
    simulation.reset()

    speeds = slab.run(simulation, [0, 2, 0]).joint_vel[:, 2]

    assert speeds == pytest.approx([0.2, 0.4, 0.1], rel=0.03)  # 10 N·m on 0.1 kg·m², for 2 ms


def test_a_payload_weighs_on_the_base(slab, engine):
    robot = slab.robot('name="b_joint"', 'name="b_joint" type="slide" axis="1 0 0"')
    simulation, _ = slab.simulation(engine, [Physics(), Physics(payload=900)], robot, action_type="effort", kd=0)
    qpos = simulation.now.qpos + 5 * np.eye(10)[2]
    simulation.place(np.ones(2, bool), qpos, simulation.now.qvel)

    recoil = slab.run(simulation, [0, 200, 0]).qvel[:, 0]

    assert recoil == pytest.approx([-2 / 900, -2 / 1800], rel=0.15)  # 100 N for 20 ms


def test_a_partial_reset_leaves_the_others_and_what_was_handed_out(slab, engine):
    simulation, _ = slab.simulation(engine, [Physics()] * 2)
    start, before = simulation.now.qpos, slab.run(simulation, [1, 1, 1], 3)
    kept = before.qpos.copy()

    simulation.reset(np.array([True, False]))

    now = simulation.now
    assert now.qpos == pytest.approx(np.array([start[0], kept[1]]), abs=1e-6)
    assert (now.time.round(6).tolist(), now.last_action[:, 0].tolist()) == ([0, 0.06], [0, 1])
    assert (before.qpos == kept).all()


@pytest.mark.parametrize(
    ("gains", "said"), [({"kd": 90}, ""), ({"kd": 110}, "implicitfast"), ({"kp": 2e5}, "0.001 s is")]
)
def test_the_integration_is_changed_only_where_it_would_be_unstable(slab, gains, said):
    """Euler's limits on 0.1 kg·m² at 2 ms are a damping of 100 and a stiffness of 100,000."""
    simulation, _ = slab.simulation(**gains)

    now = slab.run(simulation, [0, 0.02, 0], 50)

    assert said in " ".join(simulation.notes)
    assert bool(said) == bool(simulation.notes)
    assert not now.diverged.any()
    assert abs(now.joint_vel).max() < 1


def test_the_timestep_divides_the_control_period(slab):
    simulation, _ = slab.simulation(control_period=0.005)

    assert simulation.timestep == pytest.approx(0.005 / 3)
