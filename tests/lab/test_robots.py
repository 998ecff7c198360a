"""The shipped robots move like the published ones, and a user's own model takes their place."""

from pathlib import Path

import mujoco
import numpy as np
import pytest

from sim2sim_lab.errors import EnvConfigError
from sim2sim_lab.robots import BUILT_IN, find_model

SHARED = Path(__file__).parents[3] / "shared" / "robots"
each_robot = pytest.mark.parametrize("name", ["go2", "g1"])


def shipped(name):
    return mujoco.MjModel.from_xml_path(str(BUILT_IN[name]))


def published(name):
    path = SHARED / name / f"{name}.xml"
    if not path.exists():
        pytest.skip(f"the published model is not at {path}")
    return mujoco.MjModel.from_xml_path(str(path))


def in_flight(model, seed):
    """A tumbling robot, with no contact, limit, dry friction or actuator acting on it."""
    model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONSTRAINT) | int(mujoco.mjtDisableBit.mjDSBL_ACTUATION)
    data, rng = mujoco.MjData(model), np.random.default_rng(seed)
    data.qpos = rng.uniform(-1, 1, model.nq)
    data.qvel = rng.uniform(-3, 3, model.nv)
    data.qfrc_applied = rng.uniform(-1, 1, model.nv)
    mujoco.mj_forward(model, data)
    return data


@each_robot
@pytest.mark.parametrize("seed", range(3))
def test_poses_and_accelerations_match_the_published_model(name, seed):
    ours, theirs = in_flight(shipped(name), seed), in_flight(published(name), seed)

    np.testing.assert_allclose(ours.xipos, theirs.xipos, atol=5e-5)
    np.testing.assert_allclose(ours.qacc, theirs.qacc, rtol=2e-3, atol=0.05)


@each_robot
def test_limits_and_actuator_order_match_the_published_model(name):
    ours, theirs = shipped(name), published(name)

    joints = range(1, theirs.njnt)
    assert [f"{ours.joint(i).name}_joint" for i in joints] == [theirs.joint(i).name for i in joints]
    np.testing.assert_array_equal(ours.actuator_trnid, theirs.actuator_trnid)
    np.testing.assert_allclose(ours.jnt_range, theirs.jnt_range, rtol=1e-4)
    np.testing.assert_allclose(ours.actuator_forcerange, theirs.actuator_forcerange)


@pytest.mark.parametrize(("name", "joints", "mass"), [("go2", 12, 15.21), ("g1", 29, 33.34)])
def test_robot_has_its_joints_and_mass_and_needs_no_mesh(name, joints, mass):
    model = shipped(name)

    assert (model.nu, model.njnt, model.nmesh) == (joints, joints + 1, 0)
    assert model.body_mass.sum() == pytest.approx(mass, abs=0.01)


@each_robot
def test_keyframe_is_balanced_with_every_foot_on_the_floor(name):
    model = shipped(name)
    data = mujoco.MjData(model)
    data.qpos = model.key("home").qpos
    mujoco.mj_forward(model, data)
    soles = data.geom_xpos[(model.geom_contype == 1) & (data.geom_xpos[:, 2] < 0.05), :2]

    np.testing.assert_allclose(data.site_xpos[:, 2], 0, atol=0.003)
    assert (soles.min(axis=0) + 0.04 < data.subtree_com[1, :2]).all()
    assert (soles.max(axis=0) - 0.04 > data.subtree_com[1, :2]).all()


@pytest.mark.parametrize("backend", ["mujoco", "motrix"])
def test_published_g1_stands_as_a_users_own_model(make_env, backend):
    published("g1")
    own = [f"env.scene.model_file='{SHARED}/g1/g1.xml'", "~env.control", "env.sim_dt=0.004", "env.reset_joint_noise=0"]
    env = make_env(f"g1_walk_flat/{backend}", *own, num_envs=1)

    assert env.interface()["kp"][:2] == [300, 300]
    assert not any(env.step(np.zeros((1, 29))).terminated for _ in range(150))


def test_unknown_keyframe_is_answered_with_the_models(make_env):
    with pytest.raises(EnvConfigError, match=r"default_keyframe_name: rest is not among .*: home"):
        make_env("go2_joystick_flat/mujoco", "env.scene.default_keyframe_name=rest")


@pytest.mark.parametrize("backend", ["mujoco", "motrix"])
def test_friction_is_randomized_on_the_published_g1(make_env, backend):
    published("g1")
    own = [f"g1_walk_flat/{backend}", f"env.scene.model_file='{SHARED}/g1/g1.xml'", "env.sim_dt=0.004"]
    ice, rubber = (make_env(*own, f"env.domain_rand.friction_scale=[{f},{f}]", training=True) for f in (0.01, 2))

    for _ in range(10):
        for env in (ice, rubber):
            env.step(np.ones((4, 29)))

    assert np.abs(ice.now.qpos - rubber.now.qpos).max() > 0.02


@pytest.mark.parametrize("rear_thigh", ["0.8", "1.0"])  # level, and with the rear feet in the air
def test_unknown_foot_is_answered_with_a_body_for_each_foot(make_env, tmp_path, rear_thigh):
    path = tmp_path / "edited.xml"
    rear = f'0 {rear_thigh} -1.5  0 {rear_thigh} -1.5"'
    path.write_text(BUILT_IN["go2"].read_text().replace('0 0.8 -1.5  0 0.8 -1.5"', rear))

    with pytest.raises(EnvConfigError, match=r"no site, geom or body toe.*feet=\[FL_calf,FR_calf,RL_calf,RR_calf\]"):
        make_env("go2_joystick_flat/mujoco", f"env.scene.model_file='{path}'", "env.scene.feet=[toe,b,c,d]")


def test_relative_path_is_found_and_a_missing_one_lists_the_built_in_robots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.xml").touch()

    assert find_model("mine.xml").samefile(tmp_path / "mine.xml")
    with pytest.raises(EnvConfigError, match=r"no file .*yours\.xml.*g1, go2"):
        find_model("yours.xml")
