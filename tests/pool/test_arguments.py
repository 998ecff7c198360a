"""Bad arguments are refused by name, before any kernel sees them."""

import os

import mujoco
import numpy as np
import pytest

from pyx_pool import BatchEnvPool

needs_pinning = pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="pinning needs Linux")


def returning(control):
    return {"control_callback": lambda step, state, sensordata: control}


@pytest.mark.parametrize(
    ("arguments", "error", "text"),
    [
        ({"control": np.zeros((4, 2)), **returning(np.zeros((4, 2)))}, ValueError, "mutually exclusive"),
        (returning([[0.0, 0.0]] * 4), ValueError, "numpy.ndarray"),
        (returning(None), ValueError, "numpy.ndarray"),
        (returning(np.zeros((4, 2), np.float32)), ValueError, "float64"),
        (returning(np.zeros((4, 2), ">f8")), ValueError, "float64"),
        (returning(np.zeros((4, 2), order="F")), ValueError, "C-contiguous"),
        (returning(np.zeros((4, 3))), ValueError, "shape"),
        ({"control_callback": 3}, TypeError, "callable"),
        ({"callback_sensordata": False}, ValueError, "callback_sensordata"),
        ({"control": np.zeros((4, 3, 2))}, ValueError, r"control must have shape \(4, 2\) or \(4, 2, 2\)"),
        ({"initial_state": np.zeros((4, 3))}, ValueError, "initial_state must have shape"),
        ({"initial_warmstart": np.zeros(4)}, ValueError, "initial_warmstart must have shape"),
        ({"initial_sensordata": np.zeros(4), **returning(None)}, ValueError, "initial_sensordata must have shape"),
        ({"chunk_size": 0}, ValueError, "chunk_size"),
        ({"chunk_size": -1}, ValueError, "chunk_size"),
        ({"nstep": 0}, ValueError, "nstep must be >= 1"),
        ({"nstep": 2**31}, ValueError, "nstep must be <="),
        ({"nstep": 2.0}, TypeError, "nstep must be an integer"),
        ({"control_spec": -1}, ValueError, "control_spec"),
        ({"control_spec": 1 << 30}, ValueError, "control_spec"),
        ({"control_spec": mujoco.mjtState.mjSTATE_QPOS}, ValueError, "control_spec"),
        ({"env_ids": [0, 1]}, ValueError, r"initial_state must have shape \(2, "),
        ({"env_ids": [0, 1, 2, 2]}, ValueError, "env_ids must be unique"),
        ({"env_ids": [0, 1, 2, 4]}, ValueError, r"env_ids must be in \[0, 4\)"),
        ({"outputs": ["xpso"]}, ValueError, "outputs must name arrays of mjData.*Did you mean 'xpos'"),
        ({"outputs": [3]}, TypeError, "outputs must hold names"),
        ({"trajectory": ["efc_force"]}, ValueError, "trajectory cannot hold 'efc_force'.*fixed size"),
        ({"outputs": ["contact"]}, ValueError, "<contact> sensor"),
        ({"outputs": ["energy"]}, ValueError, 'energy="enable"'),
        ({"outputs": ["qfrc_inverse"]}, ValueError, 'fwdinv="enable"'),
        ({"post_step_forward_sensor": "pos"}, ValueError, "'posvel'"),
    ],
)
def test_step(pool, state, assert_same, arguments, error, text):
    expected = pool.step(state, nstep=2)
    with pytest.raises(error, match=text):
        pool.step(**{"initial_state": state, "nstep": 2, **arguments})
    assert_same(pool.step(state, nstep=2), expected)


@pytest.mark.parametrize(
    ("arguments", "error", "text"),
    [
        ({"cpu_ids": [0], "nthread": 2}, ValueError, "must equal nthread"),
        ({"cpu_ids": [0], "nthread": 0}, ValueError, "must equal nthread"),
        ({"cpu_ids": [0, 0]}, ValueError, "unique"),
        ({"cpu_ids": []}, ValueError, "non-empty"),
        ({"cpu_ids": [-1]}, ValueError, ">= 0"),
        ({"cpu_ids": [10**6]}, ValueError, "not available"),
        ({"cpu_ids": [0.0]}, TypeError, "integer"),
        ({"cpu_ids": [True]}, TypeError, "integer"),
        ({"cpu_ids": 0}, TypeError, "sequence"),
        ({"cpu_ids": "01"}, TypeError, "sequence"),
        ({"nthread": -1}, ValueError, "nthread"),
        ({"nbatch": 0}, ValueError, "nbatch"),
        ({"on_unstable": "error"}, ValueError, "'warn', 'raise', 'ignore'"),
        ({"model": "robot.xml"}, TypeError, "MjModel"),
        ({"model": []}, ValueError, r"length 1 or nbatch \(2\)"),
    ],
)
def test_constructor(model, arguments, error, text):
    with pytest.raises(error, match=text):
        BatchEnvPool(**{"model": model, "nbatch": 2, **arguments})


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda pool, state: pool.forward(state, chunk_size=0), ValueError, "chunk_size"),
        (lambda pool, state: pool.reset([4], state[:1]), ValueError, r"env_ids must be in \[0, 4\), got 4"),
        (lambda pool, state: pool.reset([-1], state[:1]), ValueError, "env_ids"),
        (lambda pool, state: pool.reset([True] * 4, state), TypeError, "flatnonzero"),
        (lambda pool, state: pool.reset([0], state), ValueError, "shape"),
        (lambda pool, state: pool.compute_site_jacobians(state, [0, 99]), ValueError, "site_ids"),
        (lambda pool, state: pool.compute_site_jacobians(state, 0, jacp=False), ValueError, "jacp and jacr"),
        (lambda pool, state: pool.sample_hfield_height(state, 0, [[0, 0]], 1), ValueError, "hfield geom"),
        (lambda pool, state: pool.get_field(0, "mass"), ValueError, "Did you mean 'body_mass'"),
        (lambda pool, state: pool.get_field(4, "kp"), ValueError, "env_id"),
        (lambda pool, state: pool.get_field_indexed(0, "kp", 2), ValueError, "indices"),
        (lambda pool, state: pool.set_field_indexed(0, "kp", [0, 1], [1]), ValueError, "shape"),
        (lambda pool, state: pool.get_model([0, 4]), ValueError, "env_ids"),
    ],
)
def test_other_methods(pool, state, call, error, text):
    with pytest.raises(error, match=text):
        call(pool, state)


@pytest.mark.parametrize(
    "call",
    [
        lambda pool, state: pool.step(state, nstep=1),
        lambda pool, state: pool.forward(state),
        lambda pool, state: pool.reset([0], state[:1]),
        lambda pool, state: pool.compute_site_jacobians(state, 0),
        lambda pool, state: pool.sample_hfield_height(state, 0, [[0, 0]], 1),
        lambda pool, state: pool.get_field(0, "kp"),
        lambda pool, state: pool.get_field_indexed(0, "kp", 0),
        lambda pool, state: pool.set_field_indexed(0, "kp", 0, 1),
        lambda pool, state: pool.get_all_models(),
        lambda pool, state: pool.worker_cpu_ids(),
        lambda pool, state: pool.state_from(),
    ],
)
def test_use_after_close(pool, state, call):
    pool.close()
    with pytest.raises(RuntimeError, match="after pool close"):
        call(pool, state)


def test_sizes(pool, model, state):
    assert (pool.nbatch, pool.nthread, pool.nstate) == (4, 2, state.shape[1])
    assert (pool.nv, pool.nsensordata) == (model.nv, model.nsensordata)
    assert (pool.cpu_ids, pool.worker_cpu_ids()) == (None, ())


@needs_pinning
def test_workers_are_pinned_and_the_caller_is_not(pool, model, state, assert_same):
    allowed = os.sched_getaffinity(0)
    cpus = tuple(sorted(allowed, reverse=True)[:2])
    with BatchEnvPool(model, nbatch=4, cpu_ids=np.array(cpus)) as pinned:
        assert_same(pinned.step(state, nstep=3), pool.step(state, nstep=3))
        assert (pinned.cpu_ids, pinned.worker_cpu_ids(), pinned.nthread) == (cpus, cpus, len(cpus))
        assert os.sched_getaffinity(0) == allowed


@needs_pinning
def test_default_threads_follow_the_affinity_mask(model):
    allowed = os.sched_getaffinity(0)
    assert BatchEnvPool(model, nbatch=4).nthread == len(allowed)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert BatchEnvPool(model, nbatch=4).nthread == 1
    finally:
        os.sched_setaffinity(0, allowed)


def test_an_array_given_as_warmstart_is_refused_by_name(pool, state):
    with pytest.raises(ValueError, match="warmstart must be one of 'carry', 'zero'"):
        pool.step(state, nstep=1, warmstart=np.zeros((pool.nbatch, pool.nv)))
