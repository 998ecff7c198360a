"""Each env's model: the shared one under an overlay, or a copy of its own."""

import functools

import mujoco

from pyx_pool._copies import Template
from pyx_pool._engine import Engine
from pyx_pool.arguments import Ids
from pyx_pool.controllers import Motors, find_motors
from pyx_pool.editing import Editor
from pyx_pool.overlay import Overlay, spans_without_assets
from pyx_pool.pruning import prune
from pyx_pool.sensors import find_shortcuts


class Models:
    """Copies `models`, one for all envs or one for each, and owns the engine that runs them."""

    def __init__(self, models: list[mujoco.MjModel], nbatch: int, nlane: int, cpu_ids: tuple[int, ...] | None) -> None:
        # A thread's MjData is made from this one, and must have room for any of the models.
        self._template = Template(max(models, key=lambda model: model.nbvh), max(model.narena for model in models))
        self.shared = self._template.copy()
        self.engine = Engine(self._template, self.shared, find_shortcuts(models), nbatch, nlane, cpu_ids)
        self._overlay = Overlay(self.shared, self.engine)
        self._own: dict[int, mujoco.MjModel] = {}
        self._handed_out: set[int] = set()
        self._origins: dict[int, int] = {}  # for each env that was given a model, the first env with the same one
        self._watched: dict[int | None, Ids] = {}
        if len(models) > 1:
            self._copy_for_each_env(models)
        self._variants = [self._own[env] for env in set(self._origins.values())] or [self.shared]
        self.editor = Editor(self.engine, self._overlay, self.shared, self._own, self._origins)

    @functools.cached_property
    def motors(self) -> Motors:
        return find_motors(self._variants)

    def hand_out(self, env: int) -> mujoco.MjModel:
        """The env's live model. Its holder may change any field, so it is watched for edits and not pruned."""
        if env not in self._handed_out:
            self.editor.find_gains(env)  # while they are as they were given
            if (model := self._own.get(env)) is None:
                model = self._template.copy()
                self._overlay.write_into(model, env)
            if (origin := self._origins.get(env)) not in self._watched:
                self._watched[origin] = spans_without_assets(model)
            self.engine.use_own_model(env, model, None, self._watched[origin])
            self._own[env] = model
            self._handed_out.add(env)
        return self._own[env]

    def _copy_for_each_env(self, models: list[mujoco.MjModel]) -> None:
        users: dict[int, list[int]] = {}
        for env, model in enumerate(models):
            users.setdefault(id(model), []).append(env)
        for envs in users.values():
            template, pruning = Template(models[envs[0]]), prune(models[envs[0]], same_frames=False)
            for env in envs:
                self._own[env], self._origins[env] = template.copy(), envs[0]
                self.engine.use_own_model(env, self._own[env], pruning, None)
