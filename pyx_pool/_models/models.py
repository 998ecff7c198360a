"""Each env's model: the shared one under an overlay, or a copy of its own."""

import mujoco

from pyx_pool._models.fields import ModelField
from pyx_pool._models.gains import actuator_types, find_gains
from pyx_pool._models.overlay import Overlay
from pyx_pool._models.pruning import prune
from pyx_pool._native import Dispatcher, Places, Template

SHARED = -1  # in place of an env or an origin: whatever runs on the shared model


class EnvModels:
    """Copies `models`, one for all envs or one for each, and owns the dispatcher that runs them.

    An env's origin is the first env that was given the same model. Models of one origin are laid out alike.
    """

    def __init__(
        self, models: list[mujoco.MjModel], nbatch: int, nlane: int, cpu_ids: tuple[int, ...] | None, on_unstable: str
    ) -> None:
        # A thread's MjData is made from this one, and must have room for any of the models.
        self._template = Template(max(models, key=lambda model: model.nbvh), max(model.narena for model in models))
        self.shared = self._template.copy()
        self.dispatcher = Dispatcher(self._template, self.shared, nbatch, nlane, cpu_ids, on_unstable)
        self.overlay = Overlay(self.shared, self.dispatcher)
        self.own: dict[int, mujoco.MjModel] = {}
        self._origins: dict[int, int] = {}
        self._places: dict[tuple[ModelField, int], Places] = {}
        # By origin and actuator types. They are found now, while the gains are as they were given.
        self._gains = {(SHARED, actuator_types(self.shared)): find_gains(self.shared)}
        self._retyped_gains: dict[tuple[int, bytes], dict[str, Places]] = {}
        if len(models) > 1:
            self._copy_for_each_env(models)

    def separate(self, env: int) -> mujoco.MjModel:
        """Return a model that is the env's alone. Anything in it may then change, so it is not pruned."""
        if env not in self.own:
            model = self._template.copy()
            self.overlay.write_into(model, env)
            self.own[env] = model
        self.dispatcher.use_own_model(env, self.own[env], None)
        return self.own[env]

    def end_pruning(self) -> None:
        """Leave nothing out of any env's steps from now on."""
        self.overlay.end_pruning()
        for env in self.own:
            self.separate(env)

    def places(self, env: int, field: ModelField) -> Places:
        """Return where the env's model keeps `field`."""
        model, origin = self.own.get(env, self.shared), self._origins.get(env, SHARED)
        if not field.is_gain:
            if (field, origin) not in self._places:
                self._places[field, origin] = field.places(model)
            return self._places[field, origin]
        types = actuator_types(model)
        if (origin, types) in self._gains:
            return self._gains[origin, types][field.name]
        if (env, types) not in self._retyped_gains:  # its holder has changed an actuator's type
            self._retyped_gains[env, types] = find_gains(model)
        return self._retyped_gains[env, types][field.name]

    def _copy_for_each_env(self, models: list[mujoco.MjModel]) -> None:
        users: dict[int, list[int]] = {}
        for env, model in enumerate(models):
            users.setdefault(id(model), []).append(env)
        for envs in users.values():
            origin = envs[0]
            template, pruning = Template(models[origin]), prune(models[origin], same_frames=False)
            for env in envs:
                self.own[env], self._origins[env] = template.copy(), origin
                self.dispatcher.use_own_model(env, self.own[env], pruning)
            self._gains[origin, actuator_types(models[origin])] = find_gains(self.own[origin])
