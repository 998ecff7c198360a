"""Per-env differences from a shared model, stored as the 8-byte words that differ.

Words are counted from the start of a `Template`'s copy, so every copy has the same numbering. Working in words means
that no list of what mj_setConst writes is kept here: that list changes from one MuJoCo to the next.
"""

import functools

import mujoco
import numpy as np
from numpy.typing import NDArray

from pyx_pool._models.pruning import prune
from pyx_pool._native import BUFFER_WORD, Dispatcher, Places, SetConst, address_of
from pyx_pool._native.layout import HEADER_WORDS, WORD, words_at

Ids = NDArray[np.int64]
ASSETS = ("mesh_", "tex_", "skin_", "oct_", "hfield_data")
_LARGE_BYTES = 1024


@functools.cache
def _asset_names() -> list[str]:
    return [name for name in dir(mujoco.MjModel) if name.startswith(ASSETS)]


def first_word(model: mujoco.MjModel, array: np.ndarray) -> int:
    return (address_of(array) - model._address) // WORD


def _spans_without_assets(model: mujoco.MjModel) -> Ids:
    """(first word, count) rows that cover the header and the buffer, but for the assets and their BVHs."""
    arrays = [getattr(model, name) for name in _asset_names()]
    trees = list(zip(model.mesh_bvhadr.tolist(), model.mesh_bvhnum.tolist(), strict=True))
    for name in ("bvh_aabb", "bvh_child", "bvh_depth", "bvh_nodeid"):
        arrays += [getattr(model, name)[first : first + count] for first, count in trees if first >= 0]
    assets = [(address_of(array) - model._address, array.nbytes) for array in arrays if array.nbytes > _LARGE_BYTES]

    spans, start = [(0, HEADER_WORDS)], BUFFER_WORD
    for offset, size in [*sorted(assets), (WORD * BUFFER_WORD + model.nbuffer, 0)]:
        if (end := -(-offset // WORD)) > start:
            spans.append((start, end - start))
        start = max(start, (offset + size) // WORD)
    return np.array(spans, np.int64)


class Overlay:
    """`values[env, i]` is what `env` has in place of word `words[i]` of the shared model."""

    def __init__(self, shared: mujoco.MjModel, dispatcher: Dispatcher) -> None:
        self._shared = shared
        self._dispatcher = dispatcher
        self._words: Ids = np.empty(0, np.int64)
        self._values = np.empty((dispatcher.nbatch, 0), np.int64)
        self._is_pruned = True
        self._prune()

    @functools.cached_property
    def _spans(self) -> Ids:
        """Where mj_setConst might write."""
        return _spans_without_assets(self._shared)

    @functools.cached_property
    def _set_const(self) -> SetConst:
        return SetConst(self._dispatcher, self._spans)

    def add_field(self, places: Places) -> None:
        """Make room for a field in every env."""
        if places.words is not None:
            self._add(places.words[places.words >= 0])
        elif size := places.count * places.row_bytes:
            self._add(np.arange(places.start // WORD, (places.start + size - 1) // WORD + 1))

    def _add(self, words: Ids) -> None:
        """Store `words` for every env, starting from the shared values."""
        merged = np.union1d(self._words, words)
        values = self._memory(self._shared)[None, merged].repeat(len(self._values), axis=0)
        values[:, np.searchsorted(merged, self._words)] = self._values
        starts = np.flatnonzero(np.diff(merged, prepend=-2) != 1)
        self._dispatcher.use_overlay(np.column_stack([merged[starts], np.diff(starts, append=len(merged))]), values)
        self._words, self._values = merged, values
        self._prune()

    def set_constants(self, envs: Ids, reshaped: bool, chunk: int) -> None:
        """Run mj_setConst for `envs`. Whenever it changes words that are not stored yet, add them and run it again."""
        while (missed := self._set_const(envs, reshaped, chunk)) is not None:
            self._add(np.concatenate([first + np.arange(count) for first, count in self._spans])[missed])

    def write_into(self, model: mujoco.MjModel, env: int) -> None:
        """Make `model`, a copy of the shared model, the model of `env`."""
        self._memory(model)[self._words] = self._values[env]

    def end_pruning(self) -> None:
        self._is_pruned = False
        self._prune()

    def _prune(self) -> None:
        vary = self._covers(self._shared.geom_sameframe) or self._covers(self._shared.site_sameframe)
        self._dispatcher.use_pruning(prune(self._shared, same_frames=not vary) if self._is_pruned else None)

    def _covers(self, array: np.ndarray) -> bool:
        offsets = WORD * (self._words - first_word(self._shared, array))
        return bool(((offsets >= 0) & (offsets < array.nbytes)).any())

    @staticmethod
    def _memory(model: mujoco.MjModel) -> Ids:
        return words_at(model._address, BUFFER_WORD + -(-model.nbuffer // WORD))
