"""The task's own figures of a rollout, on hand-made moments."""

from dataclasses import replace

import numpy as np
import pytest

from sim2sim_lab.playing import Score


def test_fallen_episode_earns_no_more_and_lift_is_that_of_the_laziest_foot(make_env):
    env = make_env("go2_joystick_flat/mujoco", "~env.reward.scales", "+env.reward.scales.alive=1", num_envs=2)
    score, start = Score(env.objective), env.now

    def moment(step):
        qpos = start.qpos.copy()
        qpos[1, 2] *= step != 10  # It is down for one step.
        heights = np.array([0.08, 0.05, 0.08, 0.08]) * (step % 2)
        frames = {
            name: replace(start.frames[name], position=np.tile([0, 0, height], (2, 1)))
            for name, height in zip(env.objective.soles, heights, strict=True)
        }
        return replace(start, qpos=qpos, frames=frames, time=np.full(2, 0.02 * step))

    for steps in (5, 60):  # The second is a retry, which starts anew.
        for step in range(steps):
            score(moment(step), moment(step + 1))

    assert score.is_up.tolist() == [True, False]
    assert score.returns == pytest.approx([1.2, 0.2])
    assert score.foot_lift == pytest.approx(0.05 / 2)
