"""Each env's model: the shared one under an overlay, or a whole model of its own."""

import copy
import functools
import warnings
from collections.abc import Callable, Mapping

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyx_pool._engine import Engine
from pyx_pool.arguments import Floats, Ids, ids
from pyx_pool.controllers import Motors, find_motors
from pyx_pool.fields import Field, find_field
from pyx_pool.overlay import Overlay
from pyx_pool.sensors import find_shortcuts
from pyx_pool.status import raise_engine_errors


def _simple_bodies(model: mujoco.MjModel) -> NDArray[np.bool_]:
    return (model.body_simple > 0) & (model.body_dofnum > 0)


def _is_motor(model: mujoco.MjModel) -> NDArray[np.bool_]:
    return model.actuator_biastype == int(mujoco.mjtBias.mjBIAS_NONE)


class Models:
    """Copies `models`, one for all envs or one for each, and owns the engine that runs them."""

    def __init__(self, models: list[mujoco.MjModel], nbatch: int, nlane: int, cpu_ids: tuple[int, ...] | None) -> None:
        self.shared = copy.copy(max(models, key=lambda model: (model.nbvh, model.narena)))
        self.engine = Engine(self.shared, nbatch, nlane, cpu_ids)
        self._overlay = Overlay(self.shared, self.engine)
        self._own: dict[int, mujoco.MjModel] = {}
        if len(models) > 1:
            for env, model in enumerate(models):
                self._adopt(env, copy.copy(model))
        self.variants = list(self._own.values()) or [self.shared]
        self.shortcuts = tuple(find_shortcuts(self.variants))

    @functools.cached_property
    def motors(self) -> Motors:
        return find_motors(self.variants)

    def own_model(self, env: int) -> mujoco.MjModel:
        """The env's live model. The first call makes it, since whoever holds it may change any field."""
        if env not in self._own:
            model = copy.copy(self.shared)
            self._overlay.write_into(model, env)
            self._adopt(env, model)
        return self._own[env]

    def read(self, env: int, field: Field) -> Floats:
        """A `(count, width)` copy."""
        return self._read(np.array([env]), field)[0]

    def randomize(self, envs: Ids, randomization: Mapping[str, ArrayLike], chunk: int) -> None:
        if len(set(envs.tolist())) != len(envs):
            raise ValueError("env_ids must be unique when there is a randomization: an env has only one model")
        changes = {}
        for name, rows in randomization.items():
            field = find_field(name)
            shape = len(envs), field.count(self.shared), field.width
            changes[field] = field.checked(rows, (shape[0], shape[1] * shape[2]), shape).reshape(shape)
        if len(envs):
            self._update(envs, changes, chunk)

    def write_rows(self, env: int, field: Field, indices: ArrayLike, value: ArrayLike) -> None:
        values = self.read(env, field)
        rows = ids("indices", indices, len(values))
        shape = rows.shape if field.width == 1 else (*rows.shape, field.width)
        values[rows] = field.checked(value, shape).reshape(*rows.shape, field.width)
        self._update(np.array([env], np.int64), {field: values[None]}, 0)

    def _update(self, envs: Ids, changes: Mapping[Field, Floats], chunk: int) -> None:
        """Give distinct `envs` new `(len(envs), count, width)` values: all of them or, if MuJoCo objects, none."""
        for field, values in changes.items():
            if field.name in ("kp", "kd"):
                self._warn_of_motors(envs, field, values)
        if inertial := {field: values for field, values in changes.items() if field.needs_constants}:
            self._write_with_constants(envs, inertial, chunk)
        self._write(envs, {field: values for field, values in changes.items() if field not in inertial})

    def _write_with_constants(self, envs: Ids, changes: Mapping[Field, Floats], chunk: int) -> None:
        before = {field: self._read(envs, field) for field in changes}
        frames = [field for field in changes if field.moves_frames]
        for field in frames:
            self._refuse_simple_bodies(envs, field, moved=(changes[field] != before[field]).any(axis=2))
        self.engine.clear_status()
        try:
            self._write(envs, changes)
            self._overlay.set_constants(envs, bool(frames), chunk)
            raise_engine_errors(self.engine)
        except BaseException:
            self._write(envs, before)
            self._overlay.set_constants(envs, bool(frames), chunk)
            raise

    def _warn_of_motors(self, envs: Ids, field: Field, values: Floats) -> None:
        motors = self._masks(envs, _is_motor)
        if motors.any() and (changed := motors & (values != self._read(envs, field))[..., 0]).any():
            warnings.warn(
                f"{field.name} was set for actuators {np.flatnonzero(changed.any(axis=0)).tolist()}, which are not "
                "position servos: kd does nothing there, and kp only scales ctrl. To vary a PDController's gains, give "
                "it a row of them for each env.",
                stacklevel=6,  # the line that called the pool
            )

    def _refuse_simple_bodies(self, envs: Ids, field: Field, moved: NDArray[np.bool_]) -> None:
        simple = self._masks(envs, _simple_bodies)
        if bodies := np.flatnonzero((simple & moved).any(axis=0)).tolist():
            raise ValueError(
                f"{field.name} cannot change for bodies {bodies}: MuJoCo compiled them as simple, with a diagonal mass "
                "matrix. Give each an <inertial> whose pos is slightly off the body's origin."
            )

    def _masks(self, envs: Ids, mask_of: Callable[[mujoco.MjModel], NDArray[np.bool_]]) -> NDArray[np.bool_]:
        masks = np.tile(mask_of(self.shared), (len(envs), 1))
        for row, model in self._own_among(envs):
            masks[row] = mask_of(model)
        return masks

    def _own_among(self, envs: Ids) -> list[tuple[int, mujoco.MjModel]]:
        return [(row, self._own[env]) for row, env in enumerate(envs.tolist()) if env in self._own]

    def _read(self, envs: Ids, field: Field) -> Floats:
        view, sign = field.places(self.shared)[0]
        values = self._overlay.read(envs, view)
        for row, model in self._own_among(envs):
            values[row] = field.places(model)[0][0]
        return sign * values

    def _write(self, envs: Ids, changes: Mapping[Field, Floats]) -> None:
        own = self._own_among(envs)
        for field, values in changes.items():
            if len(own) < len(envs):
                for view, sign in field.places(self.shared):
                    self._overlay.write(envs, view, values if sign == 1 else sign * values)
            for row, model in own:
                for view, sign in field.places(model):
                    view[:] = sign * values[row]

    def _adopt(self, env: int, model: mujoco.MjModel) -> None:
        self.engine.use_own_model(env, model)
        self._own[env] = model
