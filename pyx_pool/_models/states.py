"""State rows from keyframes and from MjData."""

from typing import TypeAlias

import mujoco
import numpy as np
from numpy.typing import NDArray

from pyx_pool._native import one_id

FULLPHYSICS = mujoco.mjtState.mjSTATE_FULLPHYSICS
StateSource: TypeAlias = str | int | mujoco.MjData | None


def _sizes(model: mujoco.MjModel) -> dict[str, int]:
    return {"nq": model.nq, "nv": model.nv, "na": model.na, "nstate": mujoco.mj_stateSize(model, FULLPHYSICS)}


def _keyframe_id(model: mujoco.MjModel, key: str | int) -> int:
    if not model.nkey:
        raise ValueError(f"the model has no keyframes, so it has no {key!r}; pass None to start from qpos0")
    if not isinstance(key, str):
        return one_id("the keyframe", key, model.nkey)
    names = [model.key(index).name for index in range(model.nkey)]
    if key not in names:
        raise ValueError(f"the model has no keyframe {key!r}; it has {', '.join(map(repr, names))}")
    return names.index(key)


def state_from(model: mujoco.MjModel, source: StateSource) -> NDArray[np.float64]:
    """Return the `(nstate,)` row of an MjData, of a keyframe's name or id, or for None of a new MjData."""
    if isinstance(source, mujoco.MjData):
        data = source
        if _sizes(data.model) != _sizes(model):
            raise ValueError(f"the MjData is of a model with {_sizes(data.model)}; the pool's has {_sizes(model)}")
    else:
        data = mujoco.MjData(model)
        if source is not None:
            mujoco.mj_resetDataKeyframe(model, data, _keyframe_id(model, source))
    state = np.empty(mujoco.mj_stateSize(model, FULLPHYSICS))
    mujoco.mj_getState(data.model, data, state, FULLPHYSICS)
    return state
