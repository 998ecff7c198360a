"""One suite for every task and backend: each engine is held to plain MuJoCo, and to the first engine."""

import json
import re
from pathlib import Path

import mujoco
import numpy as np
import pytest

import sim2sim_lab
from sim2sim_lab.engines import ENGINES
from sim2sim_lab.errors import EnvConfigError, SimulationError
from sim2sim_lab.robots import find_model

TASKS = sorted(path.name for path in (Path(sim2sim_lab.__file__).with_name("conf") / "task").iterdir())
each_task = pytest.mark.parametrize("task", TASKS)
REFERENCE, *OTHERS = ENGINES
each_other_backend = pytest.mark.parametrize("backend", OTHERS)
each_backend = pytest.mark.parametrize("backend", ENGINES)


@pytest.fixture(params=[f"{task}/{backend}" for task in TASKS for backend in ENGINES])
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
    qpos = np.tile(env.robot.home, (env.num_envs, 1))
    qvel = np.zeros((env.num_envs, qpos.shape[1] - 1))
    qpos[:, 2] += height
    qvel[:, 0] = forward_speed
    return env.engine.place(np.ones(env.num_envs, bool), qpos, qvel)


def hold(env, steps, offsets=0.0):
    targets = np.tile(env.joints.default_pose, (env.num_envs, 1)) + offsets
    return [env.engine.step(targets) for _ in range(steps)][-1]


def test_observation_is_what_plain_mujoco_computes(make_env, make_prober, choice):
    env, prober = make_env(choice), make_prober(choice)
    model = plain_model(env)
    joints = [model.joint(joint).name for joint in model.actuator_trnid[:, 0]]
    for state in prober.states(4):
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

        np.testing.assert_allclose(prober.observe(state)["actor"], np.concatenate(expected), atol=1e-5)


@each_task
@each_other_backend
def test_engines_agree_on_the_interface_and_on_the_probes(make_env, make_prober, task, backend):
    first, second = (make_env(f"{task}/{name}").interface() for name in (REFERENCE, backend))
    ours, theirs = (make_prober(f"{task}/{name}") for name in (REFERENCE, backend))

    for key in ("force_limits", "joint_limits", "control_period"):
        np.testing.assert_allclose(first.pop(key), second.pop(key), rtol=1e-6, err_msg=key)
    assert first == second
    for state in json.loads(json.dumps(ours.states(8))):
        np.testing.assert_allclose(ours.observe(state)["actor"], theirs.observe(state)["actor"], atol=1e-5)
    for pose in ours.poses(8):
        np.testing.assert_allclose(*([*each.locate_feet(pose).values()] for each in (ours, theirs)), atol=1e-5)


@each_task
@each_other_backend
def test_engines_move_alike_in_the_air(make_env, task, backend):
    """Each env has its own targets, so rows or joints that an engine scrambled would show."""
    states = []
    for name in (REFERENCE, backend):
        env = make_env(f"{task}/{name}", "env.sim_dt=0.002")
        start = place(env, height=2.0)
        states.append(hold(env, 5, np.random.default_rng(0).uniform(-0.3, 0.3, (env.num_envs, env.action_dim))))

    assert np.abs(states[1].qpos - start.qpos)[:, 7:].max() > 0.2
    np.testing.assert_allclose(states[0].qpos, states[1].qpos, atol=0.005)
    np.testing.assert_allclose(states[0].rotation, states[1].rotation, atol=0.005)
    np.testing.assert_allclose(states[0].feet, states[1].feet, atol=0.01)


@each_backend
def test_go2_torque_is_recomputed_and_clipped_on_every_substep(make_env, backend):
    env = make_env(f"go2_joystick_flat/{backend}", "env.sim_dt=0.002", num_envs=1)
    model, robot = plain_model(env), env.joints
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


def test_same_seed_gives_the_same_episodes(make_env, choice):
    def episodes(seed):
        env = make_env(choice, "env.episode_seconds=0.1", seed=seed, training=True)
        actions = np.random.default_rng(0).normal(size=(12, 4, env.action_dim))
        return np.array([env.step(action).obs["actor"] for action in actions])

    np.testing.assert_array_equal(episodes(1), episodes(1))
    assert not np.allclose(episodes(1), episodes(2))


def test_edited_keyframe_shows_in_the_interface_and_not_in_the_probes(make_env, make_prober, edited_model, choice):
    def bend(spec):
        spec.key("home").qpos[10] += 0.2

    edited = edited_model(choice, bend)
    env, prober, bent = make_env(choice), make_prober(choice), make_prober(choice, edited)
    (state,), (pose,), actions = prober.states(1), prober.poses(1), [[0.5] * env.action_dim]

    change = np.subtract(make_env(choice, edited).interface()["default_pose"], env.interface()["default_pose"])
    np.testing.assert_allclose(change, 0.2 * (env.joints.qpos_index == 10), atol=1e-6)
    np.testing.assert_allclose(bent.observe(state)["actor"], prober.observe(state)["actor"], atol=1e-5)
    np.testing.assert_allclose(*([*each.locate_feet(pose).values()] for each in (bent, prober)), atol=1e-5)
    assert bent.drive(actions)[0] == pytest.approx(prober.drive(actions)[0])


def test_model_that_mujoco_saved_again_moves_as_before(make_env, edited_model, choice):
    """MuJoCo writes every actuator as a <general>, servos included."""
    poses = []
    for overrides in ([], [edited_model(choice, lambda spec: None)]):
        env = make_env(choice, "~env.control", "+env.control={kp:30,kd:1}", *overrides)
        place(env, height=2.0)
        poses.append(hold(env, 5, 0.2).qpos)

    np.testing.assert_allclose(*poses, atol=1e-3)


@each_backend
@pytest.mark.parametrize(
    ("task", "feet"),
    [
        ("go2_joystick_flat", "[FL_calf,FR_calf,RL_calf,RR_calf]"),
        ("go2_joystick_flat", "[toe0,toe1,toe2,toe3]"),
        ("g1_walk_flat", "[left_ankle_roll,right_ankle_roll]"),
    ],
)
def test_feet_given_as_bodies_or_geoms_are_where_the_soles_sites_are(make_prober, edited_model, task, feet, backend):
    def name_the_soles(spec):
        for index, geom in enumerate(geom for geom in spec.geoms if geom.classname.name == "sole"):
            geom.name = f"toe{index}"

    choice = f"{task}/{backend}"
    sites, others = (
        make_prober(choice),
        make_prober(choice, edited_model(choice, name_the_soles), f"env.scene.feet={feet}"),
    )

    for pose in sites.poses(2):
        np.testing.assert_allclose(*([*each.locate_feet(pose).values()] for each in (sites, others)), atol=2e-4)


def test_robot_without_floor_keyframe_or_meshes_stands_in_the_configs_pose(make_env, choice, tmp_path):
    stock = make_env(choice)
    text = re.sub(r'<geom name="floor".*|(?s:<keyframe>.*</keyframe>)', "", stock.robot.mjcf.path.read_text())
    text = text.replace("<asset>", '<asset><mesh file="absent.stl"/>')
    (tmp_path / "bare.xml").write_text(text.replace("<freejoint/>", '<freejoint/><geom type="mesh" mesh="absent"/>'))
    pose = ",".join(
        f"{name}:{angle}" for name, angle in zip(stock.joints.names, stock.joints.default_pose, strict=True)
    )
    scene = f"env.scene.model_file='{tmp_path}/bare.xml'", "env.scene.default_keyframe_name=null"

    env = make_env(choice, *scene, f"+env.control.default_pose={{{pose}}}")

    np.testing.assert_allclose(env.robot.home, stock.robot.home, atol=0.003)
    np.testing.assert_allclose(hold(env, 15).feet[..., 2], 0, atol=0.02)
    assert len(env.robot.mjcf.repairs) == 2


@each_backend
def test_force_limit_in_the_interface_is_the_one_that_the_engine_applies(make_env, edited_model, backend, caplog):
    def limit(spec):
        spec.joint("FR_hip").actfrcrange = [-0.01, 0.01]
        spec.joint("FR_calf").actfrcrange = [-50, 50]
        spec.actuator("FR_thigh").ctrlrange = [-6, 30]

    choice = f"go2_joystick_flat/{backend}"
    env = make_env(choice, edited_model(choice, limit))
    start = place(env, height=2.0)

    is_limited = abs((hold(env, 3, [0.5] + [0] * 11).qpos - start.qpos)[0, env.joints.qpos_index[0]]) < 0.1

    hip = [-0.01, 0.01] if is_limited else [-23.7, 23.7]
    np.testing.assert_allclose(env.interface()["force_limits"][:2], [hip, [-6, 23.7]])
    assert ("ignores actuatorfrcrange on FR_hip. " in caplog.text) != is_limited


def test_mujoco_engine_equals_a_plain_loop_with_few_solver_iterations(make_env):
    """With one iteration the result depends on the warmstart, which a plain loop carries from step to step."""
    env = make_env("go2_joystick_flat/mujoco", "env.solver.iterations=1", "env.solver.integrator=euler", num_envs=1)
    model, joints = plain_model(env), env.joints
    model.opt.iterations, model.opt.timestep = 1, env.settings.sim_dt
    hold(env, 5)
    data = mujoco.MjData(model)
    data.qpos = place(env).qpos[0]
    for _ in range(10 * env.settings.substeps):
        data.ctrl = 35 * (joints.default_pose - data.qpos[joints.qpos_index]) - 0.5 * data.qvel[joints.qvel_index]
        mujoco.mj_step(model, data)

    np.testing.assert_allclose(hold(env, 10).qpos[0], data.qpos, atol=1e-9)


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
