"""One suite for every task and backend: the env is held to plain MuJoCo, and each engine to the other."""

import json
import re

import mujoco
import numpy as np
import pytest

from sim2sim_lab.errors import SimulationError
from sim2sim_lab.robots import find_model
from sim2sim_player.engines import ENGINES

TASKS = ["g1_walk_flat", "go2_joystick_flat"]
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


def hold(env, steps):
    for _ in range(steps):
        env.simulation.step(np.zeros((env.num_envs, env.action_dim)))
    return env.simulation.now


def test_observation_is_what_plain_mujoco_computes(make_prober, choice):
    prober = make_prober(choice)
    model = mujoco.MjModel.from_xml_path(str(prober.robot.path))
    joints = [model.joint(joint).name for joint in model.actuator_trnid[:, 0]]
    for index, state in enumerate(json.loads(json.dumps(prober.states(4)))):
        data = mujoco.MjData(model)
        data.qpos[3:7] = state["base_quat_wxyz"]
        mujoco.mj_forward(model, data)
        angle = 2 * np.pi * state["clock"] / prober.settings.gait.period
        expected = [
            np.multiply(0.25, state["base_ang_vel"]),
            data.xmat[1].reshape(3, 3).T @ [0, 0, -1],
            state["command"],
            [state["joint_offset"][joint] for joint in joints],
            [0.05 * state["joint_vel"][joint] for joint in joints],
            state["last_action"],
            [np.sin(angle), np.cos(angle)] if index else [0, 0],  # The first command is under 0.1.
        ]

        np.testing.assert_allclose(prober.observe(state)["actor"], np.concatenate(expected), atol=1e-5)


@pytest.mark.parametrize("task", TASKS)
def test_engines_agree_on_the_interface_and_on_the_probes(make_prober, task):
    ours, theirs = (make_prober(f"{task}/{name}") for name in ENGINES)

    assert ours.interface() == theirs.interface()
    for pose in ours.poses(4):
        np.testing.assert_allclose(*([*each.locate_feet(pose).values()] for each in (ours, theirs)), atol=1e-5)


def slide(env):
    """How far the feet get in 0.2 s, when the robot is set down at 1 m/s."""
    env.simulation.reset()
    start = env.objective.feet(env.simulation.now)
    env.simulation.push(np.ones(env.num_envs, bool), np.tile([1.0, 0.0], (env.num_envs, 1)))
    return (env.objective.feet(hold(env, 10)) - start)[..., 0].mean()


@each_backend
@pytest.mark.parametrize("paired", [False, True])
def test_friction_randomization_scales_the_friction_that_contacts_use(make_env, edited_model, backend, paired):
    """Menagerie's G1 touches the floor only through <pair> elements, which have a friction of their own."""

    def pair_the_soles(spec):
        for index, geom in enumerate(geom for geom in spec.geoms if geom.classname.name == "sole"):
            geom.name, geom.contype = f"toe{index}", 0
            spec.add_pair(geomname1="floor", geomname2=geom.name, friction=[0.8, 0.8, 0.005, 1e-4, 1e-4])

    choice = f"g1_walk_flat/{backend}"
    model = [edited_model(choice, pair_the_soles)] if paired else []
    ice, rubber = (
        slide(make_env(choice, *model, f"env.domain_rand.friction_scale=[{scale},{scale}]", training=True))
        for scale in (0.01, 2)
    )

    assert ice > 0.15
    assert rubber < ice - 0.05


@each_backend
def test_added_mass_outlives_a_reset(make_env, backend):
    heights = []
    for mass in (0, 10):
        env = make_env(f"go2_joystick_flat/{backend}", f"env.domain_rand.added_mass=[{mass},{mass}]", training=True)
        env.simulation.reset()
        heights.append(hold(env, 10).qpos[:, 2])

    assert (heights[1] < heights[0] - 0.01).all()


def test_same_seed_gives_the_same_episodes(make_env, choice):
    def episodes(seed):
        env = make_env(choice, "env.episode_seconds=0.1", seed=seed, training=True)
        actions = np.random.default_rng(0).normal(size=(8, 4, env.action_dim))
        return np.array([env.step(action).obs["actor"] for action in actions])

    first = episodes(1)
    np.testing.assert_array_equal(episodes(1), first)
    assert not np.allclose(episodes(2), first)


def test_edited_keyframe_shows_in_the_interface_and_not_in_the_probes(make_prober, edited_model):
    def bend(spec):
        spec.key("home").qpos[10] += 0.2

    choice = "go2_joystick_flat/mujoco"
    prober, bent = make_prober(choice), make_prober(choice, edited_model(choice, bend))
    (state,), (pose,), actions = prober.states(1), prober.poses(1), [[0.5] * 12]

    change = np.subtract(bent.interface()["default_pose"], prober.interface()["default_pose"])
    np.testing.assert_allclose(change, [0.2] + [0] * 11, atol=1e-6)
    np.testing.assert_allclose(bent.observe(state)["actor"], prober.observe(state)["actor"], atol=1e-5)
    np.testing.assert_allclose(*([*each.locate_feet(pose).values()] for each in (bent, prober)), atol=1e-5)
    assert bent.drive(actions)[0] == pytest.approx(prober.drive(actions)[0])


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
    sites = make_prober(choice)
    others = make_prober(choice, edited_model(choice, name_the_soles), f"env.scene.feet={feet}")

    for pose in sites.poses(2):
        np.testing.assert_allclose(*([*each.locate_feet(pose).values()] for each in (sites, others)), atol=2e-4)


@each_backend
@pytest.mark.parametrize("floor", ["", '<geom type="plane" size="0 0 1" pos="0 0 -0.2" conaffinity="1"/>'])
def test_robot_without_keyframe_or_meshes_stands_on_any_floor_in_the_configs_pose(make_env, backend, floor, tmp_path):
    text = re.sub(r"(?s:<keyframe>.*</keyframe>)", "", find_model("go2").read_text())
    text = re.sub(r'<geom name="floor".*', floor, text).replace("<asset>", '<asset><mesh file="absent.stl"/>')
    (tmp_path / "bare.xml").write_text(text.replace("<freejoint/>", '<freejoint/><geom type="mesh" mesh="absent"/>'))
    scene = f"env.scene.model_file='{tmp_path}/bare.xml'", "env.scene.default_keyframe_name=null"

    env = make_env(f"go2_joystick_flat/{backend}", *scene, "+env.control.default_pose={*_thigh:0.8,*_calf:-1.5}")

    now = hold(env, 15)
    np.testing.assert_allclose(env.objective.feet(now)[..., 2], 0, atol=0.02)
    assert not env.objective.has_fallen(now).any()


@each_backend
def test_divergence_is_an_error(make_env, edited_model, backend, tmp_path, monkeypatch):
    def unlimit(spec):
        for actuator in spec.actuators:
            actuator.forcerange = [0, 0]

    monkeypatch.chdir(tmp_path)
    choice = f"go2_joystick_flat/{backend}"
    env = make_env(choice, edited_model(choice, unlimit), "env.action_scale=1e9")

    with pytest.raises(SimulationError, match=r"diverged.*Lower env\.sim_dt"):
        env.step(np.ones((4, 12)))
