"""The env's episodes, and that every key of a task's config does something."""

from dataclasses import replace

import numpy as np
import pytest
from omegaconf import OmegaConf

from hydra_sim2sim import Sim2SimError
from sim2sim_lab.env import Env
from sim2sim_lab.errors import EnvConfigError, SimulationError
from sim2sim_lab.robots import BUILT_IN
from sim2sim_player.control.situation import Frame
from sim2sim_player.engines import ENGINES

GO2 = "go2_joystick_flat/mujoco"
STILL = np.zeros((4, 12))


def leaves(tree, path=()):
    for key, value in tree.items():
        yield from leaves(value, (*path, key)) if isinstance(value, dict) else [((*path, key), value)]


def trace(cfg):
    """Everything that a trainer gets from a few steps."""
    env = Env(cfg, num_envs=4, seed=0, training=True)
    steps = [env.step(action) for action in 0.5 * np.random.default_rng(0).normal(size=(8, 4, env.action_dim))]
    env.close()
    return np.array([np.column_stack([step.obs["actor"], step.reward]) for step in steps])


@pytest.mark.slow
@pytest.mark.parametrize("backend", ENGINES)
@pytest.mark.parametrize("task", ["go2_joystick_flat", "g1_walk_flat"])
def test_every_key_changes_what_a_trainer_gets(lab_config, task, backend):
    # Events that are seconds apart are brought within the few steps of a trace.
    changes = {"episode_seconds": 0.1, "resample_seconds": 0.1, "push_seconds": 0.02, "max_tilt_deg": 0.1}
    changes |= {"min_base_height": 2.0, "ctrl_dt": 0.04, "sim_dt": 0.005, "iterations": 1, "integrator": "rk4"}
    changes |= {"rest_below": 5.0}
    cfg = lab_config(f"{task}/{backend}", "env.domain_rand.push_seconds=0.1")
    cfg = OmegaConf.create({"sim_backend": backend, "env": cfg.env})
    baseline, inert = trace(cfg), []
    np.testing.assert_array_equal(trace(cfg), baseline)

    for path, value in leaves(OmegaConf.to_container(cfg.env)):
        if path[-1] in ("model_file", "default_keyframe_name", "critic_terms"):
            continue  # They have their own tests.
        if path[-1] in changes:
            changed = changes[path[-1]]
        elif isinstance(value, list):
            changed = value[1:] + value[:1] if path[-1] in ("feet", "offsets") else [value[0], value[1] + 0.5]
        else:
            changed = not value if isinstance(value, bool) else value * 0.5
        OmegaConf.update(cfg.env, ".".join(path), changed)
        if np.array_equal(trace(cfg), baseline):
            inert.append(path)
        OmegaConf.update(cfg.env, ".".join(path), value)

    assert not inert


def test_default_pose_comes_from_the_named_keyframe(make_env, tmp_path):
    crouch = f'<key name="crouch" qpos="0 0 0.25 1 0 0 0 {"0 1 -2 " * 4}"/></keyframe>'
    (tmp_path / "go2.xml").write_text(BUILT_IN["go2"].read_text().replace("</keyframe>", crouch))
    scene = f"env.scene.model_file='{tmp_path}/go2.xml'", "env.scene.default_keyframe_name=crouch"

    for backend in ENGINES:
        assert make_env(f"go2_joystick_flat/{backend}", *scene).interface()["default_pose"] == [0, 1, -2] * 4


def test_terms_are_laid_out_in_the_configs_order_and_only_the_actor_gets_noise(make_env):
    terms = "{terms:{projected_gravity:{scale:2.0},base_ang_vel:{scale:1.0}}}"
    env = make_env(GO2, "~env.observations", f"+env.observations={{actor:{terms},critic:{terms}}}", training=True)

    obs = env.reset()

    assert list(env.interface()["observations"]["actor"].items()) == [("projected_gravity", 3), ("base_ang_vel", 3)]
    assert env.obs_groups_spec == {"actor": 6, "critic": 6}
    np.testing.assert_array_equal(obs["critic"], [[0, 0, -2, 0, 0, 0]] * 4)
    noise = np.abs(obs["actor"] - obs["critic"])
    assert (noise > 0).all()
    assert (noise <= [0.04] * 3 + [0.1] * 3).all()


def observing(group):
    return "~env.observations", f"+env.observations={{actor:{group}}}"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", [0, 1, 2, 5, 5, 5]),
        ("newest_first:true,", [2, 1, 0, 5, 5, 5]),
        ("history_by_frame:true,", [0, 5, 1, 5, 2, 5]),
        ("history_by_frame:true,newest_first:true,", [2, 5, 1, 5, 0, 5]),
    ],
)
def test_history_is_laid_out_as_asked_and_starts_anew_with_the_episode(make_env, options, expected):
    terms = "{last_action:{history_length:3},command:{history_length:3,scale:[1,0,0]}}"
    env = make_env(GO2, *observing(f"{{{options}terms:{terms}}}"), "+env.control.joints=[FR_hip]", num_envs=2)
    env.settings.commands.ranges.lin_vel_x = [5, 5]
    env.reset()
    env.episode_length[1] = env.max_episode_length - 2

    step = [env.step(np.full((2, 1), action)) for action in (1, 2)][-1]

    def without_zeroed_commands(row):
        places = [0, 1, 4, 5, 8, 9] if "by_frame" in options else [0, 1, 2, 3, 6, 9]
        assert not np.delete(row, places).any()
        return row[places].tolist()

    assert env.interface()["observations"] == {"actor": {"last_action": 3, "command": 9}}
    assert (
        without_zeroed_commands(step.obs["actor"][0]) == without_zeroed_commands(step.final_obs["actor"][1]) == expected
    )
    assert without_zeroed_commands(step.obs["actor"][1]) == [5 * (value == 5) for value in expected]


@pytest.mark.parametrize(("scale_first", "expected"), [(False, -1.0), (True, -0.5)])
def test_term_is_clipped_before_or_after_its_scale(make_env, scale_first, expected):
    group = f"{{scale_first:{scale_first},terms:{{projected_gravity:{{scale:2,clip:[-0.5,0.5]}}}}}}"

    assert make_env(GO2, *observing(group)).reset()["actor"][0].tolist() == [0, 0, expected]


def test_policy_drives_and_sees_its_own_joints_in_its_own_order(make_env):
    control = "{joints:[RL_calf,FR_hip],default_pose:{*_hip:0.1},action_offset:{FR_hip:0.3},target_limits:{high:0.5}}"
    terms = "{terms:{joint_pos_abs:{scale:1},joint_pos:{joints:[FL_thigh]}}}"
    scale = "env.action_scale={RL_calf:0.5,FR_hip:-2}"
    env = make_env(GO2, f"+env.control={control}", scale, *observing(terms), "env.reset_joint_noise=0", num_envs=2)

    assert env.reset()["actor"][0] == pytest.approx([-1.5, 0.1, 0])
    env.step(np.array([[1, 0.5], [-1, -1]]))
    expected = np.tile([0.1, 0.8, -1.5], (2, 4))
    expected[:, env.robot.rows(("RL_calf", "FR_hip"))] = [[-1.0, -0.7], [-2.0, 0.5]]
    np.testing.assert_allclose(env.simulation.control / 35, expected)


def test_play_has_no_noise_and_no_randomization(make_env):
    wild = make_env(GO2, "env.domain_rand.push_seconds=0.02", "env.domain_rand.added_mass=[5,9]", training=False)
    plain = make_env(GO2, "env.domain_rand=null", "env.noise_config=null", training=True)

    for _ in range(5):
        np.testing.assert_array_equal(wild.step(STILL).obs["actor"], plain.step(STILL).obs["actor"])


def test_latency_delays_the_action_by_one_step(make_env):
    late, prompt = make_env(GO2, "env.simulate_action_latency=true"), make_env(GO2)
    actions = np.random.default_rng(0).normal(size=(4, 4, 12))

    for action, previous in zip(actions, [STILL, *actions], strict=False):
        late.step(action)
        prompt.step(previous)
        np.testing.assert_array_equal(late.now.qpos, prompt.now.qpos)
        np.testing.assert_array_equal(late.now.last_action, action)


@pytest.mark.parametrize("backend", ENGINES)
def test_only_the_env_whose_time_is_up_restarts(make_env, backend):
    env, untimed = (make_env(f"go2_joystick_flat/{backend}") for _ in range(2))
    env.episode_length[2] = env.max_episode_length - 1

    step, expected = env.step(STILL + 1), untimed.step(STILL + 1).obs["actor"]

    assert step.truncated.tolist() == [False, False, True, False]
    assert not step.terminated.any()
    assert env.episode_length.tolist() == [1, 1, 0, 1]
    np.testing.assert_array_equal(step.final_obs["actor"], expected)
    assert (step.obs["actor"] == expected).all(axis=1).tolist() == [True, True, False, True]
    assert not env.now.qvel[2].any()
    assert not env.now.last_action[2].any()


def test_fall_on_the_last_step_is_no_timeout(make_env):
    step = make_env(GO2, "env.min_base_height=1", "env.episode_seconds=0.02").step(STILL)

    assert step.terminated.all()
    assert not step.truncated.any()


def test_episode_never_starts_inside_the_floor(make_env):
    env = make_env(GO2, "env.reset_joint_noise=0.4", num_envs=64)

    assert env.objective.feet(env.now)[..., 2].min() > 0


def test_env_keeps_no_array_of_the_caller_and_changes_none_that_it_gave(make_env):
    env, actions = make_env(GO2, "env.episode_seconds=0.04"), STILL + 1
    first = env.step(actions)
    kept = first.obs["actor"].copy()
    actions[:] = 7

    assert (env.now.last_action == 1).all()
    env.step(actions)
    np.testing.assert_array_equal(first.obs["actor"], kept)


@pytest.mark.parametrize("limit", ["360", "inf"])
def test_tilt_limit_past_half_a_turn_is_never_reached(make_env, limit):
    assert not make_env(GO2, f"env.max_tilt_deg={limit}").step(STILL).terminated.any()


def test_bad_actions_are_refused(make_env):
    env = make_env(GO2)

    with pytest.raises(SimulationError, match="NaN"):
        env.step(STILL + np.nan)


@pytest.mark.parametrize(("speed", "feet_height", "feet_slip"), [(0.5, 1, 1), (0, 0, 11)])
def test_rewards_of_a_hand_worked_step(make_env, speed, feet_height, feet_slip):
    """At a command of zero the clock rests, and the feet that are in mid-swing should be standing."""
    env = make_env(GO2, "env.reward.tracking_sigma=0.25", "env.reward.base_height_target=0.3", num_envs=1)
    scales, top = env.settings.reward.scales, env.settings.gait.swing_height
    qpos = env.objective.home[None].copy()
    qpos[0, 2], qpos[0, 7] = 0.2, 0.5
    qvel = np.array([[0.0, speed + 0.5, 0.3, 0.1, 0.2, 0.5] + [0.0] * 12])
    base = Frame(qpos[:, :3], np.array([[1.0, 0, 0, 1]]), qvel[:, :3], qvel[:, 3:6])  # It faces y.
    feet = np.array([[0.1, 0, top], [0.02, 0, 0], [0, 0, 0], [0.1, 0, top]])  # FL and RR are in mid-swing.

    def moment(feet, action):
        frames = {name: replace(base, position=at[None]) for name, at in zip(env.objective.soles, feet, strict=True)}
        told = {"command": np.array([[speed, 0, 0]]), "last_action": np.full((1, 12), action)}
        return replace(env.now, qpos=qpos, qvel=qvel, base=base, frames=frames, time=np.array([0.125]), **told)

    def reward(weights):
        env.settings.reward.scales = weights
        return env.objective.reward(moment(0 * feet, 0.0), moment(feet, 0.5))

    assert {name[7:]: rate for name, rate in reward(dict.fromkeys(scales, 1.0))[1].items()} == pytest.approx(
        {"alive": 1, "tracking_lin_vel": np.exp(-1), "tracking_ang_vel": 0.5, "lin_vel_z": 0.09, "ang_vel_xy": 0.05}
        | {"lin_vel_error": 0.5, "feet_height": feet_height, "feet_slip": feet_slip}
        | {"tilt": 0, "base_height": 0.01, "action_rate": 3, "pose": 0.25}
    )
    assert reward({"alive": 4.0, "action_rate": -1.0})[0] == pytest.approx(0.02)
    assert reward({"alive": 2.0, "action_rate": -1.0})[0] == 0


@pytest.mark.parametrize(("rest_below", "share"), [(0.1, 0.1), (0, 0)])
def test_some_commands_are_to_stand_if_the_clock_can_rest(make_env, rest_below, share):
    env = make_env(GO2, f"env.observations.actor.terms.gait_clock.rest_below={rest_below}", num_envs=400)

    is_standing = ~env.reset()["actor"][:, 6:9].any(axis=1)

    assert is_standing.mean() == pytest.approx(share, rel=0.4)


def test_critic_sees_the_actors_terms_without_noise_and_the_bases_velocity(make_env):
    env = make_env(GO2, training=True)

    obs = env.step(STILL).obs

    assert (env.widths, env.obs_groups_spec) == ({"actor": 47, "critic": 50}, {"actor": 47})
    np.testing.assert_allclose(obs["critic"][:, 47:], env.now.base.lin_vel, atol=1e-6)
    assert 0 < np.abs(obs["critic"][:, :47] - obs["actor"]).max() <= 0.025


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("sim_backend=bullet", "no engine 'bullet'"),
        ("sim_backend=motrix", "env.solver.integrator: Motrix has only one"),
        ("+env.observations.actor.terms.command.rest_below=1", "only gait_clock takes rest_below"),
        ("+env.commands.standing_share=2", "standing_share must be from 0 to 1"),
        ("+env.acton_scale=0.5", "acton_scale"),
        ("~env.action_scale", "action_scale"),
        ("env.action_scale=big", "action_scale"),
        ("+env.observations.actor.terms.lidar.scale=1", "unknown lidar. Choose from: base_lin_vel"),
        ("~env.observations.actor", "env.observations.actor.terms needs at least one"),
        ("+env.reward.scales.speed=1", "env.reward.scales: unknown speed"),
        ("+env.noise_config.gyro=1", "env.noise_config: unknown gyro"),
        ("env.solver.integrator=verlet", "unknown verlet. Choose from: euler"),
        ("env.max_tilt_deg=nan", "env.max_tilt_deg must be a finite number"),
        ("env.episode_seconds=inf", "env.episode_seconds must be a finite number"),
        ("env.reward.scales.tilt=nan", "env.reward.scales.tilt must be a finite number"),
        ("env.sim_dt=0.015", "must be a multiple"),
        ("env.sim_dt=0", "env.sim_dt must be above zero"),
        ("env.commands.ranges.lin_vel_x=[1,0]", r"lin_vel_x must be \[low, high\]"),
        ("env.gait.offsets=[0,0.5]", "one phase for each"),
        ("env.control.kp=null", "env.control.kp is needed"),
        ("env.control.kp=-1", "env.control.kp: -1 is"),
        ("env.control.kp={F*:30}", "must match joint RR_hip, but none"),
        ("env.control.kp={*:30,F*:20}", r"must match joint FR_hip, but \['\*', 'F\*'\]"),
        ("+env.control.joints=[FR_hip,tail]", "env.control.joints: unknown tail"),
        ("+env.control.joints=[FR_hip,FR_hip]", "each only once"),
        ("+env.control.default_pose={FR_knee:1}", "FR_knee matches none of the joints"),
        ("+env.control.target_limits={low:1,high:0}", r"env.control.target_limits: .* takes \[low, high\]"),
        (
            "env.observations.actor.terms.command.scale=[1,2]",
            "env.observations.actor: command has 3 numbers, and 2 scales",
        ),
        ("+env.observations.actor.terms.command.history_length=0", "terms.command.history cannot be 0"),
        ("+env.observations.actor.terms.command.clip=[1]", "terms.command.clip cannot be"),
        ("+env.observations.actor.terms.command.joints=[FR_hip]", "only joint angles and speeds take joints"),
        ("env.domain_rand.added_mass=[-7,0]", "must leave some of the base's 6.92 kg"),
    ],
)
def test_bad_config_is_refused_by_name(make_env, override, message):
    with pytest.raises((EnvConfigError, Sim2SimError), match=message):
        make_env(GO2, override, training=True)
