"""Per-env differences from a shared model, stored as the 8-byte words that differ.

Words are numbered from the start of the model's buffer: 0, 1, 2, ... Those of the mjModel struct, which holds the
options and statistics, are ~0, ~1, ~2, ... Every copy of a model has the same numbering. Working in words means that no
list of what mj_setConst writes is kept here: that list changes from one MuJoCo to the next.
"""

import ctypes
import functools

import mujoco
import numpy as np
from numpy.typing import NDArray

from pyx_pool._constants import set_constants
from pyx_pool._engine import Engine
from pyx_pool.arguments import Floats, Ids

_WORD = 8
_ASSETS = ("mesh_", "tex_", "skin_", "oct_", "hfield_data")  # megabytes that mj_setConst does not write to


def _words_at(address: int, count: int) -> NDArray[np.uint64]:
    return np.frombuffer(memoryview((ctypes.c_uint64 * count).from_address(address)), np.uint64)


def _header_size(model: mujoco.MjModel) -> int:
    """The number of words in the struct before its first pointer, which is the one to the buffer."""
    buffer, size = model.qpos0.ctypes.data, 0
    while ctypes.c_uint64.from_address(model._address + _WORD * size).value != buffer:
        size += 1
    return size


def _asset_extents(model: mujoco.MjModel) -> list[tuple[int, int]]:
    """(first word, word after the last) of the asset arrays, and of the meshes' parts of the collision trees."""
    arrays = [getattr(model, name) for name in dir(model) if name.startswith(_ASSETS)]
    for name in ("bvh_aabb", "bvh_child", "bvh_depth", "bvh_nodeid"):
        trees = zip(model.mesh_bvhadr, model.mesh_bvhnum, strict=True)
        arrays += [getattr(model, name)[first : first + count] for first, count in trees if first >= 0]
    starts = [(array.ctypes.data - model.qpos0.ctypes.data, array.nbytes) for array in arrays if array.nbytes > 1024]
    return sorted((-(-start // _WORD), (start + size) // _WORD) for start, size in starts)


class Overlay:
    """`values[env, i]` is what `env` has in place of word `words[i]` of the shared model."""

    def __init__(self, shared: mujoco.MjModel, engine: Engine) -> None:
        self._shared = shared
        self._engine = engine
        self._words: Ids = np.empty(0, np.int64)
        self._values = np.empty((engine.nbatch, 0), np.uint64)
        self._columns: dict[tuple[int, int], Ids] = {}

    @functools.cached_property
    def _spans(self) -> Ids:
        """(first word, count) of each stretch that mj_setConst might write to."""
        spans, start = [(~0, _header_size(self._shared))], 0
        for first, end in [*_asset_extents(self._shared), (self._shared.nbuffer // _WORD, 0)]:
            if first > start:
                spans.append((start, first - start))
            start = max(start, end)
        return np.array(spans, np.int64)

    def read(self, envs: Ids, view: Floats) -> Floats:
        """What each of `envs` has in place of `view`, a `(count, width)` view into the shared model."""
        columns = self._columns.get((view.ctypes.data, view.size))
        if columns is None:
            return np.tile(view, (len(envs), 1, 1))
        return self._values[envs[:, None], columns].view(np.float64).reshape(len(envs), *view.shape)

    def write(self, envs: Ids, view: Floats, values: Floats) -> None:
        key = view.ctypes.data, view.size
        if key not in self._columns:
            self._columns[key] = self._add(self._words_of(view))
        self._values[envs[:, None], self._columns[key]] = values.reshape(len(envs), view.size).view(np.uint64)

    def set_constants(self, envs: Ids, frames_moved: bool, chunk: int) -> None:
        """Run mj_setConst for `envs`. Whenever it changes words that are not stored yet, add them and run it again."""
        while (missed := set_constants(self._engine, envs, self._spans, frames_moved, chunk)).any():
            watched = [first + np.arange(count) * (1 if first >= 0 else -1) for first, count in self._spans]
            self._add(np.concatenate(watched)[missed])

    def write_into(self, model: mujoco.MjModel, env: int) -> None:
        """Make `model`, a copy of the shared model, the model of `env`."""
        for memory, index, mask in self._locate(model, self._words):
            memory[index] = self._values[env, mask]

    def _words_of(self, view: Floats) -> Ids:
        rows, columns = np.indices(view.shape)
        addresses = (view.ctypes.data + rows * view.strides[0] + columns * view.strides[1]).ravel()
        offsets = addresses - self._shared.qpos0.ctypes.data
        in_buffer = (offsets >= 0) & (offsets < self._shared.nbuffer)
        return np.where(in_buffer, offsets // _WORD, ~((addresses - self._shared._address) // _WORD))

    def _locate(self, model: mujoco.MjModel, words: Ids) -> list[tuple[NDArray[np.uint64], Ids, NDArray[np.bool_]]]:
        """For the struct and for the buffer: its memory, the indices of `words` in it, and which words those are."""
        header = _words_at(model._address, self._spans[0, 1])
        buffer = _words_at(model.qpos0.ctypes.data, model.nbuffer // _WORD)
        return [(header, ~words[words < 0], words < 0), (buffer, words[words >= 0], words >= 0)]

    def _add(self, words: Ids) -> Ids:
        """Store `words` for every env, starting from the shared values, and return their columns."""
        new = np.setdiff1d(words, self._words)
        values = np.empty((len(self._values), len(self._words) + len(new)), np.uint64)
        values[:, : len(self._words)] = self._values
        for memory, index, mask in self._locate(self._shared, new):
            values[:, len(self._words) + np.flatnonzero(mask)] = memory[index]
        self._words, self._values = np.concatenate([self._words, new]), values
        self._engine.use_overlay(self._words, self._values)
        order = np.argsort(self._words)
        return order[np.searchsorted(self._words, words, sorter=order)]
