"""The arithmetic that the adapters add to their libraries, on hand-worked cases."""

import numpy as np
import pytest

from sim2sim_lab.trainers.monitor import Monitor


def test_advantages_stop_at_the_end_of_an_episode():
    from sim2sim_lab.trainers.mlx_ppo import advantages

    rewards = np.array([[1.0, 1.0], [2.0, 2.0]])
    values = np.array([[0.0, 0.0], [4.0, 4.0], [8.0, 8.0]])
    dones = np.array([[False, True], [False, False]])

    gains = advantages(rewards, values, dones, gamma=0.5, lam=0.5)

    # The last step: 2 + 0.5 * 8 - 4. The first: 1 + 0.5 * 4 + 0.25 * 2, or only its reward where the episode ended.
    assert gains.tolist() == [[3.5, 1.0], [2.0, 2.0]]


def test_mlx_normalizer_holds_the_moments_of_all_batches():
    import mlx.core as mx

    from sim2sim_lab.trainers.mlx_models import Normalizer

    rows = np.random.default_rng(0).normal(size=(30, 3)).astype(np.float32) + np.arange(30, dtype=np.float32)[:, None]
    normalizer = Normalizer(3)
    for batch in np.split(rows, [4, 19]):
        normalizer.observe(mx.array(batch))

    np.testing.assert_allclose(np.array(normalizer.mean), rows.mean(axis=0), rtol=1e-5)
    np.testing.assert_allclose(np.array(normalizer.var), rows.var(axis=0), rtol=1e-5)


def test_replay_samples_whole_transitions_from_the_latest_only():
    import torch

    from sim2sim_lab.trainers.sac import Replay

    torch.manual_seed(0)
    replay = Replay(capacity=5)
    seen = []
    for first in (0, 3, 6):
        numbers = np.arange(first, first + 3)
        replay.add(number=numbers, pair=np.stack([numbers, -numbers], axis=1))
        batch = replay.sample(200)
        assert torch.equal(batch["pair"][:, 1], -batch["number"])
        seen.append(set(batch["number"].tolist()))

    assert seen == [{0, 1, 2}, {1, 2, 3, 4, 5}, {4, 5, 6, 7, 8}]


def test_appo_bootstraps_from_a_real_observation():
    import torch

    from sim2sim_lab.trainers.appo import bootstrap_from_last_step

    obs = torch.arange(1.0, 7.0).reshape(3, 2, 1)  # (step, env, width)
    unfilled = torch.zeros(2, 1)
    batch = {"observations": obs, "critic": -obs, "rewards": obs[..., 0], "last_obs": unfilled, "last_critic": unfilled}

    bootstrap_from_last_step(batch)

    assert batch["rewards"].tolist() == [[1, 2], [3, 4]]
    assert batch["last_obs"].tolist() == [[5], [6]]
    assert batch["last_critic"].tolist() == [[-5], [-6]]


def test_monitor_reports_the_episodes_that_ended(make_env):
    env = make_env("go2_joystick_flat/mujoco", num_envs=2, training=True)
    monitor = Monitor(env, seed=0)
    env.episode_length[:] = [env.max_episode_length - 3, 0]

    rewards = [monitor.step(np.zeros((2, env.action_dim))).reward[0] for _ in range(5)]
    scalars = monitor.take_scalars()

    assert monitor.steps == 10
    assert scalars["episode/length"] == 3
    assert scalars["episode/return"] == pytest.approx(sum(rewards[:3]))


@pytest.mark.parametrize("task", ["go2_joystick_flat/mujoco", "g1_walk_flat/mujoco"])
def test_range_of_sacs_critics_holds_the_best_return_of_each_task(lab_config, task):
    cfg = lab_config(task, "algo=sac")

    best = sum(scale for scale in cfg.env.reward.scales.values() if scale > 0) * cfg.env.ctrl_dt

    assert best / (1 - cfg.algo.learner.gamma) <= cfg.algo.learner.v_max
