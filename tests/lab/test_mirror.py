"""The left-right mirror that PPO learns from."""

import numpy as np
import pytest

from sim2sim_lab.env.mirror import MOMENTS, find_mirror

GO2 = "go2_joystick_flat/mujoco"
HISTORY = "~env.observations", "+env.observations.actor.terms={joint_pos:{history_length:3},gait_clock:{scale:1}}"


@pytest.fixture
def mirror_of(make_env):
    return lambda task, *overrides: find_mirror(make_env(task, *overrides, num_envs=MOMENTS))


def test_go2s_legs_trade_places_and_what_points_sideways_changes_sign(mirror_of):
    swaps = mirror_of(GO2)

    legs, signs = [3, 4, 5, 0, 1, 2, 9, 10, 11, 6, 7, 8], [-1, 1, 1] * 4
    assert [each.tolist() for each in swaps["actions"]] == [legs, signs]
    order, sign = swaps["actor"]
    assert order.tolist() == [*range(9), *(start + leg for start in (9, 21, 33) for leg in legs), 45, 46]
    assert sign.tolist() == [-1, 1, -1, 1, -1, 1, 1, -1, -1, *signs * 3, -1, -1]


@pytest.mark.parametrize(("task", "overrides"), [("g1_walk_flat/mujoco", ()), (GO2, ()), (GO2, HISTORY)])
def test_mirrored_actions_lead_to_the_mirrored_observations(make_env, mirror_of, task, overrides):
    swaps = mirror_of(task, *overrides)
    env = make_env(task, *overrides, "env.reset_joint_noise=0", num_envs=2)
    env.simulation.command = np.array([[0.5, 0.2, 0.3], [0.5, -0.2, -0.3]])
    env.simulation.time = np.array([0, env.settings.gait.period / 2])

    def mirrored(name, row):
        return row[swaps[name][0]] * swaps[name][1]

    for action in np.random.default_rng(0).normal(0, 0.5, (4, env.action_dim)):
        step = env.step(np.array([action, mirrored("actions", action)]))

    for group, (ours, theirs) in step.obs.items():
        np.testing.assert_allclose(mirrored(group, ours), theirs, atol=0.02)
    assert step.reward[0] == pytest.approx(step.reward[1], rel=0.02)


@pytest.mark.parametrize(
    "override",
    [
        "env.action_scale={*L_*:0.25,*R_*:0.3}",
        "env.control.kp={*L_*:35,*R_*:30}",
        "+env.control.default_pose={FL_thigh:0.9}",
        "+env.control.joints=[FL_hip,FR_hip,FL_calf]",
        "+env.observations.actor.terms.joint_pos.joints=[FL_hip]",
        "env.gait.offsets=[0,0.5,0.25,0]",
    ],
)
def test_task_that_differs_left_and_right_has_no_mirror(mirror_of, override):
    assert mirror_of(GO2, override) is None
