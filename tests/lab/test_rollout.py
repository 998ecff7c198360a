"""The numbers that play reports, against motions whose numbers are known."""

import dataclasses
import itertools

import numpy as np
import pytest

from sim2sim_lab.engines import ENGINES
from sim2sim_lab.errors import LabError
from sim2sim_lab.evaluation.rollout import rollout

GO2 = "go2_joystick_flat/mujoco"


def stand(obs):
    return np.zeros((len(obs["actor"]), 12))


@pytest.mark.parametrize("backend", ENGINES)
def test_standing_robot_neither_falls_nor_moves_nor_lifts_its_feet(make_env, backend):
    result = rollout(make_env(f"go2_joystick_flat/{backend}"), stand, speed=0.6, seconds=3.0)

    assert (result.episodes, result.falls, result.commanded_speed) == (4, 0, 0.6)
    assert abs(result.speed) < 0.05
    assert result.foot_lift < 0.01


def test_each_fallen_env_counts_once_and_earns_no_more(make_env):
    env = make_env(GO2, "~env.reward.scales", "+env.reward.scales.alive=1")

    def fold_two_robots(obs):
        return np.outer([1, 0, 1, 0], [0, 3, -6] * 4)

    result = rollout(env, fold_two_robots, seconds=2.0)

    assert result.falls == 2
    assert 1.0 < result.episode_return < 1.2  # two earn 2.0, and two are down within 0.4 s


def test_command_is_held_past_the_end_of_a_training_episode_and_then_let_go(make_env):
    env = make_env(GO2, "env.episode_seconds=0.1", "env.commands.resample_seconds=0.04")
    commands = []

    def watch(obs):
        commands.append(obs["actor"][:, 9:12])
        return stand(obs)

    rollout(env, watch, speed=0.25, seconds=0.4)

    np.testing.assert_array_equal(commands, np.tile([0.25, 0, 0], (20, 4, 1)))
    assert (env.episode_length == 20).all()
    assert env.max_episode_length == 5
    assert env.reset()["actor"][:, 10].all()


def test_speed_is_along_the_heading_and_lift_is_that_of_the_laziest_foot(make_env, monkeypatch):
    env = make_env(GO2, num_envs=1)
    start, steps = env.situation.state, itertools.count()

    def glide(targets):
        """Facing +y, moving along (3, 0.5), with the feet bobbing by 8, 8, 2 and 8 cm."""
        feet = start.feet * 0 + next(steps) % 2 * np.array([0.08, 0.08, 0.02, 0.08])[:, None]
        rotation = np.array([[[0.0, -1, 0], [1, 0, 0], [0, 0, 1]]])
        qvel = np.array([[3, 0.5] + [0] * 16])
        return dataclasses.replace(start, qvel=qvel, rotation=rotation, feet=feet)

    monkeypatch.setattr(env.engine, "step", glide)
    result = rollout(env, stand, seconds=1.0)

    assert (result.speed, result.foot_lift) == pytest.approx((0.5, 0.02))


def test_rollout_of_no_time_is_refused(make_env):
    with pytest.raises(LabError, match="time above zero"):
        rollout(make_env(GO2), stand, seconds=0)
