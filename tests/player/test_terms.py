"""Each term against numbers worked by hand."""

import math

import numpy as np
import pytest

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.spec import KINDS
from sim2sim_player import register_term
from sim2sim_player.control.observer import Observer
from sim2sim_player.control.terms import BUILT_IN
from sim2sim_player.simulation import Physics

HALF = math.sqrt(0.5)
ONE = np.ones(1, bool)


def observe(slab, terms, engine="mujoco", command=(0.3, -0.2, 0.1), time=0.1, **changes):
    """The base is rolled by 90°: its x is the world's x, its y is the world's z, and its z is the world's -y."""
    simulation, spec = slab.simulation(engine, terms=terms, **changes)
    slab.run(simulation, [4, -5, 6])
    angles, speeds = [0.7, 0.5, -0.4], [30, 10, 20]  # c, a, b
    simulation.place(ONE, np.array([[1, 2, 3, HALF, HALF, 0, 0, *angles]]), np.array([[1, 2, 3, 4, 5, 6, *speeds]]))
    simulation.command, simulation.time = np.array([command]), np.array([time])
    return Observer([spec], simulation.now).reset(simulation.now)[0]


CASES = [
    ("base_lin_vel", {}, [1, 3, -2]),
    ("base_ang_vel", {}, [4, 5, 6]),
    ("world_lin_vel", {}, [1, 2, 3]),
    ("world_ang_vel", {}, [4, -6, 5]),
    ("projected_gravity", {}, [0, -1, 0]),
    # The site's x is the base's y, and its y the base's -x. It is 0.5 m ahead, so the spin adds (0, 3, -2.5) m/s.
    ("base_lin_vel", {"site": "imu"}, [6, -1, -4.5]),
    ("base_ang_vel", {"site": "imu"}, [5, -4, 6]),
    ("projected_gravity", {"site": "imu"}, [-1, 0, 0]),
    (
        "base_ang_vel",
        {"site": "third"},
        [4 * math.cos(0.4) - 5 * math.sin(0.4), 4 * math.sin(0.4) + 5 * math.cos(0.4), 26],
    ),
    ("command", {"scale": [2, 2, 0.25]}, [0.6, -0.4, 0.025]),
    ("joint_pos", {}, [0.5, -0.4, 0.7]),
    ("joint_pos_rel", {}, [0.4, -0.6, 0.4]),
    ("joint_pos_rel", {"zeroed": ["b"]}, [0.4, 0, 0.4]),
    ("joint_vel", {"scale": 0.05}, [0.5, 1, 1.5]),
    ("joint_vel", {"joints": ["c", "a"]}, [30, 10]),
    ("joint_vel", {"clip": [12, 25], "scale": -2}, [-24, -40, -50]),
    ("joint_vel", {"clip": [12, 25], "scale": 2, "scale_first": True}, [20, 25, 25]),
    ("last_action", {}, [4, -5, 6]),
    ("gait_phase", {"period": 1.2}, [0.5, math.sqrt(0.75)]),
    ("gait_phase", {"period": 0.4, "cosine_first": True}, [0, 1]),
    ("gait_phase", {"period": 0.4, "phase_offsets": [0, 0.5]}, [1, -1, 0, 0]),
    ("gait_phase", {"period": 0.4, "rest_below": 0.37}, [1, 0]),  # The command's norm is 0.374.
    ("gait_phase", {"period": 0.4, "rest_below": 0.38}, [0, 0]),
    ("height_scan", {"width": 4, "offset": 0.5}, [2.5] * 4),
]


@pytest.mark.parametrize(("kind", "options", "expected"), CASES)
def test_a_term_gives_the_numbers_worked_by_hand(slab, engine, kind, options, expected):
    assert observe(slab, {kind: options}, engine) == pytest.approx(expected, abs=1e-4)


def test_every_kind_has_a_function():
    assert set(BUILT_IN) == set(KINDS)


def test_the_last_action_is_the_output_after_its_clip(slab):
    assert observe(slab, ["last_action"], output_clip=4.5) == pytest.approx([4, -4.5, 4.5])


@pytest.mark.parametrize("suffix", [".csv", ".npz"])
def test_motion_terms_compare_the_robot_with_the_clip_between_its_frames(slab, suffix):
    """The clip starts at its second frame, is yawed by 90°, and moves at 1 m/s along x. Half a frame has passed."""
    rows = np.array([[0.2 * i, 0, 5, 0, 0, HALF, HALF, 0.1 * i, 0.2 * i, 0.4 * i] for i in range(4)])  # c, a, b
    motion = {"file": str(slab.folder / f"clip{suffix}"), "start": 0.2, "anchor": "base"}
    if suffix == ".csv":
        np.savetxt(motion["file"], rows, delimiter=",")
        motion["fps"] = 5
    else:
        base = {"body_pos_w": rows[:, None, :3], "body_quat_w": rows[:, None, [6, 3, 4, 5]]}
        np.savez(motion["file"], fps=[5], joint_pos=rows[:, [8, 9, 7]], **base)

    obs = observe(slab, ["motion_command", "motion_anchor_pos", "motion_anchor_ori"], motion=motion)

    assert obs[:6] == pytest.approx([0.3, 0.6, 0.15, 1, 2, 0.5])
    assert obs[6:9] == pytest.approx([-0.7, 2, 2])  # It is (-0.7, -2, 2) away in the world.
    assert obs[9:] == pytest.approx([0, -1, 0, 0, -1, 0], abs=1e-6)  # The clip's x is our -z, and its y our -x.


def test_a_term_of_the_users_own_gets_its_params_and_its_scale(slab):
    register_term("raised_height")(lambda now, term: now.base.position[:, 2:] + term.params["by"])

    assert observe(slab, {"raised_height": {"params": {"by": 2}, "scale": 10}}) == pytest.approx([50])


def test_a_term_of_the_wrong_shape_is_refused(slab):
    register_term("flat_height")(lambda now, term: now.base.position[:, 2])

    with pytest.raises(Sim2SimError, match=r"flat_height must give \(1, width\) numbers"):
        observe(slab, ["flat_height"])


def history(slab, *variants):
    """Two terms with three frames, after two frames. The command counts 1, 2 and the last action is 0 and then 7."""
    simulation, _ = slab.simulation(physics=None)
    terms = {"command": {"scale": [1, 0, 0]}, "last_action": {"scale": [1, 0, 0]}}
    results = []
    for changes in variants:
        simulation.reset()
        simulation.command = np.ones((1, 3))
        observer = Observer([slab.spec(terms=terms, history=3, **changes)], simulation.now)
        observer.reset(simulation.now)
        simulation.command = np.full((1, 3), 2.0)
        results.append(observer.advance(slab.run(simulation, [7, 7, 7]))[0, ::3].tolist())
    return results


def test_history_has_each_layout_order_and_first_fill(slab):
    by_frame, newest = {"history_layout": "by_frame"}, {"history_order": "newest_first"}

    assert history(slab, {}, by_frame, newest, by_frame | newest | {"history_fill": "zeros"}) == [
        [1, 1, 2, 0, 0, 7],
        [1, 0, 1, 0, 2, 7],
        [2, 1, 1, 7, 0, 0],
        [2, 7, 1, 0, 0, 0],
    ]


def test_a_partial_reset_leaves_the_history_of_the_others(slab):
    simulation, spec = slab.simulation(physics=[Physics()] * 2, history=2)
    observer = Observer([spec] * 2, simulation.now)
    observer.reset(simulation.now)
    simulation.command = np.ones((2, 3))
    observer.advance(simulation.now)

    assert observer.reset(simulation.now, np.array([True, False]))[:, ::3].tolist() == [[1, 1], [0, 1]]


def test_noise_is_added_to_the_named_term_before_its_scale(slab):
    simulation, spec = slab.simulation(terms={"command": {"scale": 10}, "last_action": {}})
    observer = Observer([spec], simulation.now, noise={"command": 0.1})

    draws = np.abs([observer.advance(simulation.now)[0] for _ in range(100)])

    assert 0.9 < draws[:, :3].max() <= 1
    assert not draws[:, 3:].any()
