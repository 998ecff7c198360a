"""The pool's Python face. Each call takes its turn, and hands its arguments to `_native` or `_models`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyx_pool import _native
from pyx_pool._models.compatibility import check_models
from pyx_pool._models.editing import FieldEditor
from pyx_pool._models.models import EnvModels
from pyx_pool._models.states import FULLPHYSICS, StateSource, state_from
from pyx_pool._native import choice, ids, integer, one_id
from pyx_pool._threads import choose_threads
from pyx_pool.controllers import PDController

Floats = NDArray[np.float64]
_CTRL = int(mujoco.mjtState.mjSTATE_CTRL)


class BatchEnvPool:
    """Step `nbatch` envs. States are float64 `mjSTATE_FULLPHYSICS` rows, passed in and returned in new arrays.

    Args:
        model: one model, or a sequence of 1 or `nbatch` models of the same sizes. They are copied.
        nthread: how many threads work, the caller among them. None means every CPU that this process may use,
            up to a container's quota.
        cpu_ids: pins worker `i` to `cpu_ids[i]` (Linux). The caller is not pinned, and then only waits.
        on_unstable: what a call does when it has flagged envs in `status`.
    """

    def __init__(
        self,
        model: mujoco.MjModel | Sequence[mujoco.MjModel],
        *,
        nbatch: int,
        nthread: int | None = None,
        cpu_ids: Sequence[int] | None = None,
        on_unstable: Literal["warn", "raise", "ignore"] = "warn",
    ) -> None:
        self._nbatch = nbatch = integer("nbatch", nbatch, 1)
        choice("on_unstable", on_unstable, dict.fromkeys(["warn", "raise", "ignore"]))
        self._nthread, self._cpu_ids = choose_threads(nthread, cpu_ids)
        nlane = self._nthread if self._cpu_ids else max(1, min(self._nthread, nbatch))
        models = EnvModels(check_models(model, nbatch), nbatch, nlane, self._cpu_ids, on_unstable)
        self._nstate = mujoco.mj_stateSize(models.shared, FULLPHYSICS)
        self._nv, self._nsensordata = models.shared.nv, models.shared.nsensordata
        self._status = models.dispatcher.status
        self._turn = _native.Turns(FieldEditor(models), models.dispatcher)

    @property
    def nbatch(self) -> int:
        """The number of envs."""
        return self._nbatch

    @property
    def nthread(self) -> int:
        """The number of threads that may work."""
        return self._nthread

    @property
    def cpu_ids(self) -> tuple[int, ...] | None:
        """The CPUs to which the workers are pinned."""
        return self._cpu_ids

    @property
    def nstate(self) -> int:
        """The width of a state row: the time, `qpos`, `qvel`, `act` and the rest of `mjSTATE_FULLPHYSICS`."""
        return self._nstate

    @property
    def nv(self) -> int:
        """The width of a warmstart row."""
        return self._nv

    @property
    def nsensordata(self) -> int:
        """The width of a row of sensor data."""
        return self._nsensordata

    @property
    def status(self) -> NDArray[np.uint8]:
        """A copy of the `(nbatch,)` `Status` bits from the last call that ran MuJoCo; 0 where all went well."""
        return self._status.copy()

    def state_from(self, source: StateSource | Sequence[StateSource] = None) -> Floats:
        """Return the `(nstate,)` state row of a keyframe's name or id, of an `MjData`, or for None of `qpos0`.

        A sequence of those gives `(n, nstate)`, so `state_from(["home"] * pool.nbatch)` starts a batch.
        """
        with self._turn as parts:
            model = parts.models.own.get(0, parts.models.shared)
            if isinstance(source, str) or not isinstance(source, Sequence | np.ndarray):
                return state_from(model, source)
            rows = {each: state_from(model, each) for each in dict.fromkeys(source)}
            return np.array([rows[each] for each in source]).reshape(-1, self._nstate)

    def step(
        self,
        initial_state: ArrayLike,
        *,
        nstep: int,
        env_ids: ArrayLike | None = None,
        control_spec: int = _CTRL,
        control: ArrayLike | None = None,
        control_callback: Callable[..., Any] | PDController | None = None,
        callback_sensordata: bool = True,
        initial_sensordata: ArrayLike | None = None,
        initial_warmstart: ArrayLike | None = None,
        warmstart: Literal["carry", "zero"] | None = None,
        return_sensor: bool = False,
        return_control: bool = False,
        return_warmstart: bool = False,
        outputs: Sequence[str] | None = None,
        trajectory: Sequence[str] | None = None,
        post_step_forward_sensor: bool | Literal["posvel"] = False,
        chunk_size: int | None = None,
    ) -> Any:
        """Advance envs by `nstep` substeps. One that fails stops after that substep, and is flagged in `status`.

        Args:
            env_ids: the envs to step; by default all. Every array, given or returned, has a row for each: `n` rows.
            control: `(n, ncontrol)` or `(n, nstep, ncontrol)`, laid out as `control_spec` says.
            control_callback: `fn(step_index, state, sensordata) -> control`, a `PDController` or a C function, run
                before each substep. The arrays are read-only and may be kept.
            initial_sensordata: what the callback sees at step 0. By default, an env whose time goes on from its last
                `step` gets the sensors which that step ended with. After a `reset` or at another time, a `forward`.
            warmstart: "carry" hands the solver's warmstart from substep to substep, as `mj_step` does; it is the
                default with `control`. "zero" clears it, as a loop of `step(nstep=1)` does; it is a callback's default.
            outputs: names of `mjData` arrays, such as "xpos", to return as the last substep leaves them.
            trajectory: names of `mjData` arrays to return for every substep.
            post_step_forward_sensor: MuJoCo's sensors and derived arrays describe the state before a substep. True
                recomputes them after it; "posvel" recomputes only those of positions and velocities, for much less.

        Returns:
            The final state. If more is asked for, a tuple of it and, leaving out the rest: the `(n, nsensordata)`
            sensor data, the `(n, nstep, ncontrol)` controls, the `(n, nv)` warmstart, a dict of `(n, ...)` outputs,
            and a dict of `(n, nstep, ...)` trajectories.
        """
        with self._turn as parts:
            return _native.step(
                parts.dispatcher, initial_state, nstep, env_ids, control_spec, control, control_callback,
                callback_sensordata, initial_sensordata, initial_warmstart, warmstart, return_sensor, return_control,
                return_warmstart, outputs, trajectory, post_step_forward_sensor, chunk_size,
            )  # fmt: skip

    def forward(
        self,
        initial_state: ArrayLike,
        *,
        env_ids: ArrayLike | None = None,
        initial_warmstart: ArrayLike | None = None,
        skipsensor: bool = False,
        outputs: Sequence[str] | None = None,
        chunk_size: int | None = None,
    ) -> Any:
        """Compute the `(n, nsensordata)` sensor data of each state under zero control; zeros with `skipsensor`.

        With `outputs`, return a tuple of that and a dict of those `mjData` arrays.
        """
        with self._turn as parts:
            return _native.forward(
                parts.dispatcher, env_ids, initial_state, initial_warmstart, skipsensor, outputs, chunk_size, None, None
            )

    def reset(
        self,
        env_ids: ArrayLike,
        initial_state: ArrayLike,
        *,
        randomization: Mapping[str, ArrayLike] | None = None,
        initial_warmstart: ArrayLike | None = None,
        skipsensor: bool = False,
        outputs: Sequence[str] | None = None,
        chunk_size: int | None = None,
    ) -> tuple[Any, ...]:
        """Start some envs anew, and randomize their models for good. Every array has a row for each of `env_ids`.

        Args:
            randomization: maps names in `SUPPORTED_FIELDS`, such as "body_mass", "pair_friction" or "opt.timestep",
                to such rows, flat or in the field's own shape.

        Returns:
            The states, the sensor data of a `forward` and, with `outputs`, a dict of those `mjData` arrays.
        """
        with self._turn as parts:
            return _native.forward(
                parts.dispatcher, env_ids, initial_state, initial_warmstart, skipsensor, outputs, chunk_size, parts,
                randomization,
            )  # fmt: skip

    def compute_site_jacobians(
        self,
        initial_state: ArrayLike,
        site_ids: ArrayLike,
        *,
        jacp: bool = True,
        jacr: bool = False,
        initial_warmstart: ArrayLike | None = None,
        chunk_size: int | None = None,
    ) -> tuple[Floats | None, Floats | None]:
        """Return translational and rotational Jacobians, `(nbatch, K, 3, nv)` or None each. A scalar id drops `K`."""
        with self._turn as parts:
            return _native.site_jacobians(
                parts.dispatcher, initial_state, site_ids, jacp, jacr, initial_warmstart, chunk_size
            )

    def sample_hfield_height(
        self,
        initial_state: ArrayLike,
        hfield_geom_id: int,
        offsets: ArrayLike,
        frame_body_id: int,
        *,
        alignment: str = "yaw",
        output: str = "height",
        chunk_size: int | None = None,
    ) -> Floats:
        """Return `(nbatch, npoint)` bilinear terrain heights in m, clamped at the border.

        Args:
            offsets: `(npoint, 2)` in m from the body.
            alignment: turns the offsets by the body's "yaw", by its whole rotation ("body"), or not at all ("world").
            output: "height" is the terrain's world z; "clearance" is the body's z less that.
        """
        with self._turn as parts:
            return _native.hfield_heights(
                parts.dispatcher, initial_state, hfield_geom_id, offsets, frame_body_id, alignment, output, chunk_size
            )

    def get_field(self, env_id: int, name: str) -> np.ndarray:
        """Return a flat copy of an array of the env's model, or of another of `SUPPORTED_FIELDS`."""
        with self._turn as parts:
            return parts.read(one_id("env_id", env_id, self._nbatch), name).ravel()

    def get_field_indexed(self, env_id: int, name: str, indices: ArrayLike) -> Any:
        """Return rows of a field: a scalar or `(k,)` if it is one wide, and otherwise `(width,)` or `(k, width)`."""
        with self._turn as parts:
            values = parts.read(one_id("env_id", env_id, self._nbatch), name)
        rows = ids("indices", indices, len(values))
        picked = values[rows, 0] if values.shape[1] == 1 else values[rows]
        return picked if picked.ndim else picked.item()

    def set_field_indexed(self, env_id: int, name: str, indices: ArrayLike, value: ArrayLike) -> None:
        """Write what `get_field_indexed` would read."""
        with self._turn as parts:
            parts.write_rows(one_id("env_id", env_id, self._nbatch), name, indices, value)

    def get_model(self, env_ids: ArrayLike) -> Any:
        """Return an env's live model, or a list of them. Each shares its memory with the others until it is edited."""
        with self._turn as parts:
            envs = ids("env_ids", env_ids, self._nbatch)
            models = [parts.models.separate(env) for env in envs.ravel().tolist()]
        return models if envs.ndim else models[0]

    def get_all_models(self) -> list[mujoco.MjModel]:
        """Return every env's live model."""
        return self.get_model(range(self._nbatch))

    def worker_cpu_ids(self) -> tuple[int, ...]:
        """Return the CPU on which each pinned worker last ran; empty without `cpu_ids`."""
        with self._turn as parts:
            return parts.dispatcher.team.seen_cpus()

    def close(self) -> None:
        """Stop the threads and free the models, except those that `get_model` handed out. Closing twice is fine."""
        self._turn.close()

    def __enter__(self) -> "BatchEnvPool":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
