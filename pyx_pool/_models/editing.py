"""Reads and changes fields, whichever kind of model an env runs on."""

import warnings
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from pyx_pool._models.fields import ModelField, find_field
from pyx_pool._models.models import SHARED, EnvModels
from pyx_pool._models.overlay import Ids
from pyx_pool._native import Places, ids, read_entries, write_entries


class FieldEditor:
    """Checks a change to some envs' fields whole, and then makes it."""

    def __init__(self, models: EnvModels) -> None:
        self.models, self.dispatcher = models, models.dispatcher
        self._ready: dict[ModelField, list[Places]] = {}  # the fields that the overlay and the pruning allow for
        self._each_env = np.arange(self.dispatcher.nbatch, dtype=np.int64)[:, None]

    def read(self, env: int, name: str) -> np.ndarray:
        """Return a `(count, width)` copy."""
        return read_entries(self.dispatcher, self._each_env[env], [self.models.places(env, find_field(name))], None)[0]

    def randomize(self, envs: Ids, randomization: Mapping[str, ArrayLike], chunk: int) -> None:
        """Set whole fields, from a row for each of the distinct `envs`."""
        nenv, changes = len(envs), []
        for name, rows in randomization.items():
            field = find_field(name)
            places = self._make_ready(envs, field)
            first = places[0]
            count, width = first.count, first.width
            values = field.checked(rows, first, (nenv, count * width), (nenv, *first.shape), (nenv, count, width))
            if field.has_fixed_rows:
                self._check_rows(envs, field, places, None, values)
            changes.append((field, places, values))
        if nenv:
            write_entries(self.dispatcher, self.models.overlay, envs, changes, None, chunk)

    def write_rows(self, env: int, name: str, indices: ArrayLike, value: ArrayLike) -> None:
        """Set some rows of one env's field."""
        envs, field = self._each_env[env], find_field(name)
        places = self._make_ready(envs, field)
        first = places[0]
        rows = ids("indices", indices, first.count)
        values = field.checked(value, first, rows.shape if first.width == 1 else (*rows.shape, first.width))
        if field.has_fixed_rows:
            self._check_rows(envs, field, places, rows, values)
        write_entries(self.dispatcher, self.models.overlay, envs, [(field, places, values)], rows, 0)

    def _make_ready(self, envs: Ids, field: ModelField) -> list[Places]:
        """Let `field` differ in `envs`, which changes no result. Return its places: one for all, or one for each."""
        models = self.models
        if field not in self._ready:
            if not field.settable:
                raise ValueError(
                    f"{field.name} cannot be set: MuJoCo's compiler lays the model out by it. Compile a model for "
                    "each value, and give the pool a sequence of models."
                )
            shared = models.places(SHARED, field)
            if not field.is_asset and len(models.own) < self.dispatcher.nbatch:
                models.overlay.add_field(shared)
            if field.ends_pruning:
                models.end_pruning()
            self._ready[field] = [shared]
        if field.is_asset:
            for env in envs.tolist():
                models.separate(env)
        if not (models.own and len(envs)):
            return self._ready[field]
        places = [models.places(env, field) for env in envs.tolist()]
        if any(each.shape != places[0].shape for each in places):
            raise ValueError(f"{field.name} has different sizes in these envs' models; set it for one env at a time")
        return places

    def _check_rows(
        self, envs: Ids, field: ModelField, places: list[Places], rows: Ids | None, values: np.ndarray
    ) -> None:
        if all(each.refused is None and each.warned is None for each in places):
            return
        before = read_entries(self.dispatcher, envs, places, rows)
        changed = (values.reshape(before.shape) != before).any(axis=2)
        picked = np.arange(places[0].count) if rows is None else rows.reshape(-1)

        def changed_among(masks: list[np.ndarray | None]) -> list[int]:
            marked = [np.zeros(len(picked), bool) if mask is None else mask[picked] for mask in masks]
            return picked[(changed & marked).any(axis=0)].tolist()

        if refused := changed_among([each.refused for each in places]):
            raise ValueError(field.refusal(refused))
        if warned := changed_among([each.warned for each in places]):
            warnings.warn(field.warning(warned), stacklevel=4)  # the line that called the pool
