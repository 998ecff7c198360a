"""Reads and changes the supported fields, whichever kind of model an env runs on."""

import warnings
from collections.abc import Mapping

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from pyx_pool import _entries
from pyx_pool._engine import Engine
from pyx_pool.arguments import Floats, Ids, ids
from pyx_pool.fields import Field, Places, find_field
from pyx_pool.overlay import Overlay

_SHARED = -1  # in place of an env: any env that runs on the shared model


class Editor:
    """`own` has the models of the envs that have left `shared`, and `origins` tells which are copies of one model."""

    def __init__(
        self,
        engine: Engine,
        overlay: Overlay,
        shared: mujoco.MjModel,
        own: Mapping[int, mujoco.MjModel],
        origins: Mapping[int, int],
    ) -> None:
        self._engine, self._overlay, self._shared, self._own, self._origins = engine, overlay, shared, own, origins
        self._places: dict[tuple[Field, int | None], Places] = {}
        self._gains: dict[object, dict[Field, Places]] = {}
        self._given_types: dict[int | None, bytes] = {}
        self._in_overlay: dict[Field, list[Places]] = {}
        self._each_env = np.arange(engine.nbatch, dtype=np.int64)[:, None]

    def read(self, env: int, field: Field) -> Floats:
        """A `(count, width)` copy."""
        return _entries.read(self._engine, self._each_env[env], [self._places_in(env, field)], None)[0]

    def randomize(self, envs: Ids, randomization: Mapping[str, ArrayLike], chunk: int) -> None:
        listed, nenv = envs.tolist(), len(envs)
        if len(set(listed)) != nenv:
            raise ValueError("env_ids must be unique when there is a randomization: an env has only one model")
        changes = []
        for name, rows in randomization.items():
            field = find_field(name)
            places = self._places_to_write(listed, field)
            count = len(places[0].words)
            values = field.checked(rows, (nenv, count * field.width), (nenv, count, field.width))
            if field.is_gain or field.moves_frames:
                self._check_rows(envs, field, places, None, values)
            changes.append((field, places, values))
        if nenv:
            _entries.write(self._engine, self._overlay, envs, changes, None, chunk)

    def write_rows(self, env: int, field: Field, indices: ArrayLike, value: ArrayLike) -> None:
        envs, places = self._each_env[env], self._places_to_write([env], field)
        rows = ids("indices", indices, len(places[0].words))
        values = field.checked(value, rows.shape if field.width == 1 else (*rows.shape, field.width))
        if field.is_gain or field.moves_frames:
            self._check_rows(envs, field, places, rows, values)
        _entries.write(self._engine, self._overlay, envs, [(field, places, values)], rows, 0)

    def find_gains(self, env: int) -> dict[Field, Places]:
        """Where `env` keeps kp and kd. Call it before its model can change, as the gains' values tell servos apart.

        Copies of one model share the answer, until the user changes an actuator's gain or bias type in one of them.
        """
        model, origin = self._own.get(env, self._shared), self._origins.get(env)
        types = model.actuator_gaintype.tobytes() + model.actuator_biastype.tobytes()
        key = origin if types == self._given_types.setdefault(origin, types) else (env, types)
        if key not in self._gains:
            self._gains[key] = {field: field.places(model) for field in map(find_field, ("kp", "kd"))}
        return self._gains[key]

    def _places_in(self, env: int, field: Field) -> Places:
        if field.is_gain:
            return self.find_gains(env)[field]
        key = field, self._origins.get(env)
        if key not in self._places:
            self._places[key] = field.places(self._own.get(env, self._shared))
        return self._places[key]

    def _places_to_write(self, envs: list[int], field: Field) -> list[Places]:
        """One for all of `envs`, or one for each. It also makes room for the field in the overlay."""
        if field not in self._in_overlay:
            shared = self._places_in(_SHARED, field)
            if len(self._own) < self._engine.nbatch:
                self._overlay.add(shared.words[shared.words >= 0])
            self._in_overlay[field] = [shared]
        return [self._places_in(env, field) for env in envs] if self._own and envs else self._in_overlay[field]

    def _check_rows(self, envs: Ids, field: Field, places: list[Places], rows: Ids | None, values: Floats) -> None:
        if all(each.refused is None and each.warned is None for each in places):
            return
        before = _entries.read(self._engine, envs, places, rows)
        changed = (values.reshape(before.shape) != before).any(axis=2)
        picked = np.arange(len(places[0].words)) if rows is None else rows.reshape(-1)

        def changed_among(masks: list[np.ndarray | None]) -> list[int]:
            marked = [np.zeros(len(picked), bool) if mask is None else mask[picked] for mask in masks]
            return picked[(changed & marked).any(axis=0)].tolist()

        if refused := changed_among([each.refused for each in places]):
            raise ValueError(field.refusal(refused))
        if warned := changed_among([each.warned for each in places]):
            warnings.warn(field.warning(warned), stacklevel=5)  # the line that called the pool
