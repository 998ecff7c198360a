"""Rollouts of the example's Go2, and what counts as a fall."""

from dataclasses import replace

import numpy as np
import pytest

from hydra_sim2sim.errors import Sim2SimError
from sim2sim_player import play
from sim2sim_player.control.networks import Network
from sim2sim_player.margins import Margin
from sim2sim_player.rollout import Variant, rollout
from sim2sim_player.session import prepare
from sim2sim_player.simulation import Physics


@pytest.fixture(scope="module")
def session(go2):
    return prepare(*go2)


def run(session, variants, **options):
    return rollout(session.robot, variants, session.network, **{"episodes": 2, "seconds": 2} | options)


def test_it_follows_each_part_of_a_command(session, engine):
    commands = [(0.6, 0, 0), (0, 0.3, 0), (0.3, 0, -0.6), (0, 0, 0)]

    traces = run(session, [Variant(session.spec, command=each) for each in commands], engine=engine, episodes=1)

    assert np.array([trace.mean_velocity for trace in traces]) == pytest.approx(np.array(commands), abs=0.2)
    assert all(trace.passed for trace in traces)


def test_a_variant_does_in_a_batch_what_it_does_alone(session):
    spec = session.spec
    variants = [
        Variant(spec, push=0.5),
        Variant(replace(spec, control_period=0.04, action_delay=1)),
        Variant(replace(spec, terms=spec.terms[::-1])),
        Variant(replace(spec, joints=spec.joints[::-1]), Physics(friction=0.5, mass=1.2, kp=0.8, delay=0.01)),
    ]

    for variant, together in zip(variants, run(session, variants, seconds=0.4), strict=True):
        (alone,) = run(session, [variant], seconds=0.4)
        stride = len(together.time) // len(alone.time)
        assert together.qpos[::stride] == pytest.approx(alone.qpos, abs=1e-3, nan_ok=True)


def test_a_batch_takes_one_call_of_the_network_for_each_step(session):
    sizes = []
    network = Network(lambda obs: sizes.append(len(obs)) or np.zeros((len(obs), 12)))

    rollout(session.robot, [Variant(session.spec)] * 3, network, episodes=2, seconds=0.2)

    assert sizes == [6] * 10


def test_a_collapse_and_a_topple_are_falls_and_standing_still_is_not_following(session):
    spec = session.spec
    still = replace(spec, joints=tuple(replace(joint, action_scale=0.0) for joint in spec.joints))
    variants = [Variant(spec, Physics(strength=0.01)), Variant(still, Physics(friction=3), push=6), Variant(still)]

    weak, pushed, standing = run(session, variants, seconds=3)

    assert weak.falls == 2
    assert np.nanmax(weak.tilt) < 0.5
    assert (pushed.fell_at > 2).all()
    assert np.isnan(pushed.qpos[-1]).all()
    assert (standing.falls, standing.follows, standing.passed) == (0, False, False)


def test_standing_still_within_the_tolerance_is_no_margin_of_following(session):
    (trace,) = run(session, [Variant(session.spec, command=(0.1, 0, 0))], episodes=1)

    margin = Margin("delay", {0.01: replace(trace, velocity=0 * trace.velocity)})

    assert (margin.follows_to, margin.stays_up_to) == (None, 0.01)


def test_walking_downhill_is_no_fall(slab):
    robot = slab.robot(extra='<worldbody><geom type="plane" size="0 0 1" euler="0 0.3 0"/></worldbody>')
    network = Network(lambda obs: np.zeros((len(obs), 3)))

    (trace,) = rollout(robot, [Variant(slab.spec(robot), Physics(friction=0.01))], network, episodes=1, seconds=2)

    assert trace.qpos[-1, 0, 2] < -0.5
    assert trace.falls == 0


def test_episodes_that_err_to_opposite_sides_do_not_follow(session):
    (trace,) = run(session, [Variant(session.spec)])

    spinning = replace(trace, velocity=trace.velocity + np.array([[0, 0, 1], [0, 0, -1]]))

    assert spinning.mean_velocity == pytest.approx(trace.mean_velocity, abs=1e-6)
    assert (trace.follows, spinning.follows) == (True, False)


def on_slab(slab, stated, network=lambda obs: np.zeros((len(obs), 3)), **options):
    return play(stated, slab.robot(), network=network, episodes=2, seconds=2, diagnose=False, **options)


def test_a_policy_that_cannot_see_the_command_is_not_held_to_it(slab):
    deaf, hearing = on_slab(slab, slab.stated(terms=["joint_pos"])), on_slab(slab, slab.stated())

    assert (deaf.exit_code, hearing.exit_code) == (0, 1)
    assert "only falls are judged" in deaf.notes[0]
    assert deaf.verdict == "It stays up."


def test_a_network_that_gives_nan_later_does_not_pass(slab):
    def network(obs):
        return np.where(obs[:, :1] < 0, np.nan, np.zeros(3))

    stated = slab.stated(terms={"gait_phase": {"period": 0.5}, "command": {}})

    result = on_slab(slab, stated, network, command=(0, 0, 0))

    assert result.trace.fell_at == pytest.approx([0.26, 0.26])
    assert "gave NaN in 2 episodes" in result.notes[-1]


def test_a_guessed_kind_and_an_option_without_effect_are_said(slab):
    terms = {"command": {}, "q": {"kind": "joint_pos_rel"}, "gait_phase": {"period": 1, "offset": 0.5}}
    stated = replace(slab.stated(terms=terms), guessed=frozenset({"terms.q.kind"}))

    assert on_slab(slab, stated).notes[:2] == (
        "By their names alone, q is taken to be joint_pos_rel.",
        "terms.gait_phase.offset has no effect on a term of the kind gait_phase.",
    )
    assert "q is taken" not in on_slab(slab, stated, overrides={"terms.q.kind": "joint_pos"}).notes[0]


def blowing_up(slab, stiffness):
    """A spring of the model's own, which the choice of the timestep knows nothing of."""
    robot = slab.robot('name="b_joint"', f'name="b_joint" stiffness="{stiffness}"')
    return play(
        slab.stated(default_pose=0), robot, network=lambda obs: 0 * obs, command=(0, 0, 0), episodes=1, seconds=1
    )


def test_an_integration_that_breaks_down_is_put_right(slab):
    result = blowing_up(slab, 1e6)

    assert (result.falls, result.exit_code, result.trace.timestep) == (0, 0, 0.0005)
    assert "broke down at a timestep of 0.002 s" in result.notes[-1]


def test_one_that_cannot_be_put_right_is_never_the_policys_fall(slab):
    with pytest.raises(Sim2SimError, match="no verdict on the policy"):
        blowing_up(slab, 1e9)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"overrides": {"history": 2}}, "takes 47 numbers, and the terms give 94: base_ang_vel 6 "),
        ({"overrides": {"terms.command.scale": [1, 2]}}, "command has 3 numbers, and 2 scales"),
        ({"overrides": {"terms.base_ang_vel.site": "imu"}}, "has no body or site imu"),
        ({"overrides": {"terms": ["lidar"]}}, "terms.lidar.kind"),
        ({"overrides": {"network": "absent.onnx"}}, "Cannot read absent.onnx"),
        ({"overrides": {"motion": {"file": "absent.csv", "fps": 30}}}, "Cannot read the clip absent.csv"),
        ({"overrides": {"motion.start": -1}}, "motion.start cannot be negative"),
        ({"overrides": {"kd": -1}}, "cannot be negative"),
        ({"overrides": {"joints": ["FR_hip"] * 12}}, "once|twice"),
        ({"overrides": {"timestep": 1e-9, "history": 10**8}}, "timestep must be at least .* history"),
        ({"overrides": {"control_period": 20, "action_delay": 10**8}}, "control_period must be .* action_delay"),
        ({"network": lambda obs: obs[:, :5]}, "gives 5 actions, for 12 joints"),
        ({"network": lambda obs: obs[:, :12] * np.nan}, "gives NaN"),
        ({"command": (np.nan, 0, 0)}, "three finite numbers"),
        ({"engine": "bullet"}, "no engine 'bullet'"),
        ({"episodes": 0}, "at least one episode"),
        ({"episodes": 10**9}, "Play fewer"),
        ({"seconds": 1e9}, "Play fewer"),
    ],
)
def test_bad_input_is_refused_with_its_cause(go2, options, said):
    with pytest.raises(Sim2SimError, match=said):
        play(*go2, **{"episodes": 1, "seconds": 0.1} | options)
