"""One suite for every task and backend: each engine is held to plain MuJoCo, and the engines to each other."""

import json
from pathlib import Path

import mujoco
import numpy as np
import pytest

import sim2sim_lab
from sim2sim_lab.engines import BACKENDS
from sim2sim_lab.engines.engine import SimulationError
from sim2sim_lab.robots import find_model
from sim2sim_lab.settings import EnvConfigError

TASKS = sorted(path.name for path in (Path(sim2sim_lab.__file__).with_name("conf") / "task").iterdir())
each_task = pytest.mark.parametrize("task", TASKS)
each_backend = pytest.mark.parametrize("backend", BACKENDS)


@pytest.fixture(params=[f"{task}/{backend}" for task in TASKS for backend in BACKENDS])
def choice(request):
    return request.param


@pytest.fixture
def edited_model(lab_config, tmp_path):
    """The override that selects a copy of the task's MJCF, after `edit(spec)`."""

    def edited_model(choice, edit):
        spec = mujoco.MjSpec.from_file(str(find_model(lab_config(choice).env.scene.model_file)))
        edit(spec)
        (tmp_path / "edited.xml").write_text(spec.to_xml())
        return f"env.scene.model_file='{tmp_path}/edited.xml'"

    return edited_model


def plain_model(env):
    return mujoco.MjModel.from_xml_path(str(find_model(env.settings.scene.model_file)))


def place(env, height=0.0, forward_speed=0.0):
    qpos = np.tile(env.robot.keyframe_qpos, (env.num_envs, 1))
    qvel = np.zeros((env.num_envs, qpos.shape[1] - 1))
    qpos[:, 2] += height
    qvel[:, 0] = forward_speed
    return env.engine.place(np.ones(env.num_envs, bool), qpos, qvel)


def hold(env, steps, offsets=0.0):
    targets = np.tile(env.robot.default_pose, (env.num_envs, 1)) + offsets
    return [env.engine.step(targets) for _ in range(steps)][-1]


def test_observation_is_what_plain_mujoco_computes(make_env, choice):
    env = make_env(choice)
    model = plain_model(env)
    joints = [model.joint(joint).name for joint in model.actuator_trnid[:, 0]]
    for state in env.probe_states(4):
        data = mujoco.MjData(model)
        data.qpos[3:7] = state["base_quat_wxyz"]
        data.qvel[:6] = state["world_lin_vel"] + state["base_ang_vel"]
        mujoco.mj_forward(model, data)
        twist = np.zeros(6)
        mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_XBODY, 1, twist, True)
        angle = 2 * np.pi * state["clock"] / env.settings.gait.period
        terms = {
            "base_lin_vel": twist[3:],
            "base_ang_vel": twist[:3],
            "projected_gravity": data.xmat[1].reshape(3, 3).T @ [0, 0, -1],
            "command": state["command"],
            "joint_pos": [state["joint_offset"][joint] for joint in joints],
            "joint_vel": [state["joint_vel"][joint] for joint in joints],
            "last_action": state["last_action"],
            "gait_clock": [np.sin(angle), np.cos(angle)],
        }
        expected = [np.multiply(terms[name], t.scale) for name, t in env.settings.observations["actor"].terms.items()]

        np.testing.assert_allclose(env.observe_at(state)["actor"], np.concatenate(expected), atol=1e-5)


@each_task
def test_engines_agree_on_the_interface_and_on_the_observation_of_one_state(make_env, task):
    mujoco_env, motrix_env = (make_env(f"{task}/{backend}") for backend in BACKENDS)
    first, second = mujoco_env.interface(), motrix_env.interface()

    assert json.loads(json.dumps(first)) == first
    for key in ("observations", "joints"):
        assert first.pop(key) == second.pop(key)
    for key in first:
        np.testing.assert_allclose(first[key], second[key], rtol=1e-6, err_msg=key)
    for state in json.loads(json.dumps(mujoco_env.probe_states(8))):
        np.testing.assert_allclose(
            mujoco_env.observe_at(state)["actor"], motrix_env.observe_at(state)["actor"], atol=1e-5
        )


@each_task
def test_engines_move_alike_in_the_air(make_env, task):
    """Each env has its own targets, so rows or joints that an engine scrambled would show."""
    states = []
    for backend in BACKENDS:
        env = make_env(f"{task}/{backend}", "env.sim_dt=0.002")
        start = place(env, height=2.0)
        states.append(hold(env, 5, np.random.default_rng(0).uniform(-0.3, 0.3, (env.num_envs, env.action_dim))))

    assert np.abs(states[1].qpos - start.qpos)[:, 7:].max() > 0.2
    np.testing.assert_allclose(states[0].qpos, states[1].qpos, atol=0.005)
    np.testing.assert_allclose(states[0].rotation, states[1].rotation, atol=0.005)
    np.testing.assert_allclose(states[0].feet, states[1].feet, atol=0.01)


@each_backend
def test_go2_torque_is_recomputed_and_clipped_on_every_substep(make_env, backend):
    env = make_env(f"go2_joystick_flat/{backend}", "env.sim_dt=0.002", num_envs=1)
    model, robot = plain_model(env), env.robot
    data = mujoco.MjData(model)
    data.qpos = place(env, height=2.0).qpos[0]
    offsets = np.tile([0.3, 1.5, -0.4], 4)  # the thighs ask for twice their limit
    for _ in range(20):
        data.ctrl = (
            35 * (robot.default_pose + offsets - data.qpos[robot.qpos_index]) - 0.5 * data.qvel[robot.qvel_index]
        )
        mujoco.mj_step(model, data)

    np.testing.assert_allclose(hold(env, 2, offsets).qpos[0], data.qpos, atol=1e-3)


def test_stiff_robot_stands(make_env, choice):
    stiffer = ["~env.control", "+env.control={kp:400,kd:10}"] if choice.startswith("g1") else []
    env = make_env(choice, *stiffer, "env.reset_joint_noise=0")

    assert not any(env.step(np.zeros((4, env.action_dim))).terminated.any() for _ in range(150))
    np.testing.assert_allclose(env.situation.state.feet[..., 2], 0, atol=0.02)


@pytest.mark.parametrize(("kp", "kd", "moves"), [(20, 0.5, True), (0, 0.5, False), (1, 1.5, False)])
def test_gains_of_the_config_drive_the_joints(make_env, choice, kp, kd, moves):
    env = make_env(choice, "~env.control", f"+env.control={{kp:{kp},kd:{kd}}}", "env.sim_dt=0.002")
    start = place(env, height=2.0)

    last_joint_moved = (hold(env, 5, 0.3).qpos - start.qpos)[:, -1]

    assert (last_joint_moved > 0.2).all() if moves else (np.abs(last_joint_moved) < 0.025).all()
    assert env.interface()["kp"] == [kp] * env.action_dim


def test_randomized_friction_and_mass_act_on_their_own_env_and_outlive_a_reset(make_env, choice):
    env = make_env(choice, num_envs=3)
    env.engine.randomize(friction_scale=np.array([1.0, 0.05, 1.0]), added_mass=np.array([0.0, 0.0, 10.0]))
    env.reset()

    start = place(env, forward_speed=1.0)
    slid = (hold(env, 10).feet - start.feet)[..., 0].mean(axis=1)
    place(env)
    sagged = start.qpos[:, 2] - hold(env, 8).qpos[:, 2]

    assert slid[1] > slid[0] + 0.03
    assert sagged[2] > 1.1 * sagged[0] > 0


def test_same_seed_gives_the_same_episodes_and_probing_disturbs_nothing(make_env, choice):
    def episodes(seed, probing):
        env = make_env(choice, "env.episode_seconds=0.1", seed=seed, training=True)
        rows = []
        for action in np.random.default_rng(0).normal(size=(12, 4, env.action_dim)):
            if probing:
                env.observe_at(env.probe_states(1)[0])
            rows.append(env.step(action).obs["actor"])
        return np.array(rows)

    np.testing.assert_array_equal(episodes(1, probing=False), episodes(1, probing=True))
    assert not np.allclose(episodes(1, probing=False), episodes(2, probing=False))


def test_edited_keyframe_shows_in_the_interface_and_not_in_the_probes(make_env, edited_model, choice):
    def bend(spec):
        spec.key("home").qpos[10] += 0.2

    env, bent = make_env(choice), make_env(choice, edited_model(choice, bend))
    (state,) = env.probe_states(1)

    change = np.subtract(bent.interface()["default_pose"], env.interface()["default_pose"])
    np.testing.assert_allclose(change, 0.2 * (env.robot.qpos_index == 10), atol=1e-6)
    np.testing.assert_allclose(bent.observe_at(state)["actor"], env.observe_at(state)["actor"], atol=1e-5)


@each_backend
def test_force_limit_in_the_interface_is_the_one_that_the_engine_applies(make_env, edited_model, backend, caplog):
    def limit(spec):
        spec.joint("FR_hip").actfrcrange = [-5, 5]
        spec.actuator("FR_thigh").ctrlrange = [-6, 30]

    choice = f"go2_joystick_flat/{backend}"
    limits = make_env(choice, edited_model(choice, limit)).interface()["force_limits"]

    np.testing.assert_allclose(limits[:2], [[-5, 5] if backend == "mujoco" else [-23.7, 23.7], [-6, 23.7]])
    assert ("ignores actuatorfrcrange on FR_hip" in caplog.text) == (backend == "motrix")


@each_backend
def test_divergence_is_an_error(make_env, edited_model, backend, tmp_path, monkeypatch):
    def unlimit(spec):
        for actuator in spec.actuators:
            actuator.forcerange = [0, 0]

    monkeypatch.chdir(tmp_path)
    choice = f"go2_joystick_flat/{backend}"
    env = make_env(choice, edited_model(choice, unlimit), "env.control.kp=1e7")

    with pytest.raises(SimulationError, match=r"(?s)diverged.*Lower env\.sim_dt"):
        hold(env, 20, 0.3)
    assert not (tmp_path / "MUJOCO_LOG.TXT").exists()


def test_rust_panic_is_an_ordinary_error(make_env):
    env = make_env("g1_walk_flat/motrix")

    with pytest.raises(SimulationError, match="Motrix panicked"):
        hold(env, 1, np.nan)


def test_nan_control_is_an_error(make_env, choice):
    with pytest.raises(SimulationError):
        hold(make_env(choice), 2, np.nan)


def test_model_that_only_mujoco_reads_is_refused_with_motrixs_reason(make_env, tmp_path):
    (tmp_path / "go2.xml").write_text(find_model("go2").read_text().replace("sRGB", "auto"))

    with pytest.raises(EnvConfigError, match=r"Motrix does not: .*colorspace"):
        make_env("go2_joystick_flat/motrix", f"env.scene.model_file='{tmp_path}/go2.xml'")
