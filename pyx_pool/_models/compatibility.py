"""Which models can share a pool. All envs of a thread pass through one MjData, which must fit each of them."""

import functools
from collections.abc import Sequence

import mujoco
import numpy as np

# Counts of things that have no array in MjData. nbvh has one, which is sized for the model with the most.
_FREE_SIZES = (
    *("nmesh", "nbvhstatic", "noct", "nhfield", "ntex", "nmat", "nskin", "nkey", "nnames", "npaths"),
    *("nnumeric", "ntuple", "nbuffer", "narena", "ngravcomp", "npolygonmax"),
)


@functools.cache
def _size_names() -> list[str]:
    model = mujoco.MjModel.from_xml_string("<mujoco/>")
    names = [name for name in dir(model) if name.startswith("n") and not name.startswith(_FREE_SIZES)]
    return [name for name in names if name != "nbvh" and isinstance(getattr(model, name), int)]


def check_models(models: mujoco.MjModel | Sequence[mujoco.MjModel], nbatch: int) -> list[mujoco.MjModel]:
    """Return one model if all envs share it, and otherwise one for each env."""
    given = list(models) if isinstance(models, Sequence | np.ndarray) else [models]
    for model in given:
        if not isinstance(model, mujoco.MjModel):
            raise TypeError(f"expected a mujoco.MjModel or a sequence of them, got {type(model).__name__}")
    if len(given) not in (1, nbatch):
        raise ValueError(f"a sequence of models must have length 1 or nbatch ({nbatch}), got {len(given)}")

    distinct = {id(model): index for index, model in enumerate(given)}
    for index in distinct.values():
        _check_supported(given[index])
        if given[index] is not given[0]:
            _check_same_sizes(given[0], given[index], index)
    return given if len(distinct) > 1 else given[:1]


def _check_supported(model: mujoco.MjModel) -> None:
    if model.opt.enableflags & int(mujoco.mjtEnableBit.mjENBL_SLEEP):
        raise ValueError(
            "the pool does not support sleeping: which bodies sleep is not part of the state that it passes around. "
            'Remove <flag sleep="enable"/> from the model.'
        )
    ipc = int(getattr(mujoco.mjtEnableBit, "mjENBL_IPC", 0))  # older versions have neither
    if model.opt.enableflags & ipc or np.any(getattr(model, "flex_ipc", False)):
        raise ValueError("the pool does not support IPC contact: its multipliers are not part of the state")


def _check_same_sizes(first: mujoco.MjModel, other: mujoco.MjModel, index: int) -> None:
    sizes = [(name, getattr(first, name), getattr(other, name)) for name in _size_names()]
    if different := [f"{name} {a} and {b}" for name, a, b in sizes if a != b]:
        raise ValueError(
            f"models 0 and {index} are not compatible, as their sizes differ: {', '.join(different)}. "
            "Use one pool for each size."
        )
    if not (np.array_equal(first.plugin, other.plugin) and np.array_equal(first.plugin_attr, other.plugin_attr)):
        raise ValueError(f"models 0 and {index} are not compatible, as their plugins differ. Use one pool for each.")
