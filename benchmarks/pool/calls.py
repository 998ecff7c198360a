"""The calls other than `step`, as the pool and each peer make them. A peer that has no such call is left out."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import mujoco
import numpy as np
from stepping import uni_pool
from workload import Workload

Calls = dict[str, Callable[[], object]]
RESET_SIZES = 1, 8, 256
OFFSETS = np.stack(np.meshgrid(np.linspace(-0.8, 0.8, 17), np.linspace(-0.5, 0.5, 11)), axis=-1).reshape(-1, 2)


def _resets(work: Workload, reset: Callable[..., object]) -> Calls:
    rng, calls = np.random.default_rng(0), {}
    for count in RESET_SIZES:
        fields = {name: getattr(work.model, name).ravel() for name in ("body_mass", "geom_friction")}
        fields = {name: values * rng.uniform(0.8, 1.2, (count, len(values))) for name, values in fields.items()}
        calls[f"reset {count}"] = partial(reset, np.arange(count), work.state[:count], randomization=fields)
    return calls


def _terrain(work: Workload) -> int:
    return int(np.flatnonzero(work.model.geom_type == int(mujoco.mjtGeom.mjGEOM_HFIELD))[0])


def of_pool(work: Workload, pool: Any) -> Calls:
    return {
        "forward": partial(pool.forward, work.state),
        "Jacobians": partial(pool.compute_site_jacobians, work.state, [1], jacr=True),
        "heights": partial(pool.sample_hfield_height, work.state, _terrain(work), OFFSETS, 1),
        **_resets(work, pool.reset),
        "set_field_indexed, mass": partial(pool.set_field_indexed, 3, "body_mass", 1, 5.0),
        "set_field_indexed, friction": partial(pool.set_field_indexed, 3, "geom_friction", [0], [[0.9, 0.01, 0.001]]),
    }


def _of_batch(work: Workload, batch: Any, rows: np.ndarray) -> Calls:
    """What mujoco.batch and mjbatch-uni have in common. Fields are expanded at the first reset, as in the pools."""
    sensordata, physics = batch.bind("sensordata"), rows[:, : work.state.shape[1]]
    physics[:] = work.state
    expand = cache(batch.expand)

    def reset(ids: np.ndarray, state: np.ndarray, randomization: dict[str, np.ndarray]) -> np.ndarray:
        for name, values in randomization.items():
            field = expand(name)
            field[ids] = values.reshape(len(ids), *field.shape[1:])
        batch.set_const(ids)
        physics[ids] = state
        batch.forward(ids)
        return sensordata[ids]

    return {"forward": batch.forward, **_resets(work, reset)}


def mujoco_itself(work: Workload) -> Calls:
    from mujoco.batch import Batch

    batch = Batch(work.model, work.nbatch, work.nthread)
    return {"Jacobians": partial(batch.jac, work.model.site_bodyid[1], np.zeros(3))} | _of_batch(
        work, batch, batch.state
    )


def mjbatch_uni(work: Workload) -> Calls:
    import mjbatch

    batch = mjbatch.Batch(work.model, work.nbatch, work.nthread)
    jacobians = np.empty((2, work.nbatch, 3, work.model.nv))
    bodies = np.full(work.nbatch, work.model.site_bodyid[1], np.int32)
    return {
        "Jacobians": partial(batch.jac, *jacobians, np.zeros((work.nbatch, 3)), bodies),
        "heights": partial(batch.sample_hfield, _terrain(work), 1, OFFSETS, alignment="yaw"),
    } | _of_batch(work, batch, batch.bind("state"))


PEERS: dict[str, Callable[[Workload], Calls]] = {
    "mujoco-uni-runtime": lambda work: of_pool(work, uni_pool(work)),
    "mjbatch-uni": mjbatch_uni,
    "mujoco": mujoco_itself,
}
