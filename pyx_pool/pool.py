"""The pool's Python face: it checks arguments, takes turns and reports. The loops are in the .pyx files."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyx_pool import _queries, arguments
from pyx_pool._controllers import CFunction
from pyx_pool._stepping import CallbackLoop, NativeLoop, OpenLoop
from pyx_pool.arguments import Floats, choice, floats, integer, one_id, optional_floats
from pyx_pool.compatibility import check_models
from pyx_pool.controllers import PDController, bind_pd, function_address
from pyx_pool.fields import find_field
from pyx_pool.models import Models
from pyx_pool.sensors import REFRESHES
from pyx_pool.status import report
from pyx_pool.threads import Turns, choose_threads, exclusive

_CTRL = int(mujoco.mjtState.mjSTATE_CTRL)
_CARRIES = {"carry": True, "zero": False}
_ALIGNMENTS = {"world": 0, "none": 0, "yaw": 1, "body": 2, "full": 2}
_IS_CLEARANCE = {"height": False, "terrain_height": False, "clearance": True}


class BatchEnvPool:
    """Steps `nbatch` envs. States are float64 `mjSTATE_FULLPHYSICS` rows, passed in and returned in new arrays.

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
        nbatch = integer("nbatch", nbatch, 1)
        choice("on_unstable", on_unstable, dict.fromkeys(["warn", "raise", "ignore"]))
        self._on_unstable = on_unstable
        self._nthread, self._cpu_ids = choose_threads(nthread, cpu_ids)
        nlane = self._nthread if self._cpu_ids else max(1, min(self._nthread, nbatch))
        models = Models(check_models(model, nbatch), nbatch, nlane, self._cpu_ids)
        self._models: Models | None = models
        self._status = models.engine.status
        self._state_shape = nbatch, mujoco.mj_stateSize(models.shared, mujoco.mjtState.mjSTATE_FULLPHYSICS)
        self._nbatch, self._nv, self._nu = nbatch, models.shared.nv, models.shared.nu
        self._nsensordata = models.shared.nsensordata
        self._turns = Turns(models.engine.team)

    @property
    def nbatch(self) -> int:
        return self._nbatch

    @property
    def nthread(self) -> int:
        return self._nthread

    @property
    def cpu_ids(self) -> tuple[int, ...] | None:
        return self._cpu_ids

    @property
    def nstate(self) -> int:
        return self._state_shape[1]

    @property
    def nv(self) -> int:
        return self._nv

    @property
    def nsensordata(self) -> int:
        return self._nsensordata

    @property
    def status(self) -> NDArray[np.uint8]:
        """`(nbatch,)` `Status` bits from the last call that ran MuJoCo; 0 where all went well. A copy."""
        return self._status.copy()

    @exclusive
    def step(
        self,
        initial_state: ArrayLike,
        *,
        nstep: int,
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
        post_step_forward_sensor: bool | Literal["posvel"] = False,
        chunk_size: int | None = None,
    ) -> Any:
        """Advance every env by `nstep` substeps.

        Args:
            control: `(nbatch, ncontrol)` or `(nbatch, nstep, ncontrol)`, laid out as `control_spec` says. An env
                stops at its first MuJoCo warning.
            control_callback: `fn(step_index, state, sensordata) -> control`, a `PDController` or a C function, run
                before each substep. The arrays are read-only and may be kept.
            initial_sensordata: what the callback sees at step 0. By default, an env that goes on from the state that
                its last `step` or `reset` returned gets the sensors that call ended with, and any other a `forward`.
            warmstart: "carry" hands the solver's warmstart from substep to substep, as `mj_step` does; it is the
                default with `control`. "zero" clears it, as a loop of `step(nstep=1)` does; it is a callback's default.
            post_step_forward_sensor: MuJoCo's sensors describe the state before a substep. True recomputes them
                after it; "posvel" recomputes only those of positions and velocities, for much less.

        Returns:
            The final state. With any `return_*`, a tuple of it, the `(nbatch, nsensordata)` sensor data, the
            `(nbatch, nstep, ncontrol)` controls and the `(nbatch, nv)` warmstart, leaving out what was not asked for.
        """
        models = self._begin()
        engine, nbatch, callback = models.engine, self._nbatch, control_callback
        state = floats("initial_state", initial_state, self._state_shape)
        nstep = integer("nstep", nstep, 1)
        spec = _CTRL if control_spec is _CTRL else arguments.control_spec(control_spec)
        ncontrol = self._nu if spec == _CTRL else mujoco.mj_stateSize(models.shared, spec)
        carry = callback is None if warmstart is None else choice("warmstart", warmstart, _CARRIES)
        first = optional_floats("initial_warmstart", initial_warmstart, (nbatch, self._nv))
        sensors = optional_floats("initial_sensordata", initial_sensordata, (nbatch, self._nsensordata))
        refresh = choice("post_step_forward_sensor", post_step_forward_sensor, REFRESHES)
        chunk = arguments.chunk(chunk_size)
        job = (
            engine,
            nstep,
            spec,
            ncontrol,
            first,
            carry,
            refresh,
            return_sensor,
            return_control,
            return_warmstart,
            chunk,
        )

        loop: OpenLoop | NativeLoop | CallbackLoop
        if callback is None:
            if not callback_sensordata or sensors is not None:
                raise ValueError("callback_sensordata=False and initial_sensordata need a control_callback")
            loop = OpenLoop(*job)
            result = loop(state, optional_floats("control", control, (nbatch, ncontrol), (nbatch, nstep, ncontrol)))
        elif control is not None:
            raise ValueError("control and control_callback are mutually exclusive")
        elif isinstance(callback, PDController):
            if spec != _CTRL:
                raise ValueError("PDController writes ctrl only, so control_spec must be mjSTATE_CTRL")
            loop = NativeLoop(*job)
            result = loop(state, bind_pd(callback, models.motors, nbatch), None)
        elif not callable(callback):
            raise TypeError(f"control_callback must be callable or a PDController, got {type(callback).__name__}")
        else:
            recalls = callback_sensordata and sensors is None
            if not callback_sensordata:
                sensors = None
            elif sensors is None:
                sensors = _queries.first_sensors(engine, state, chunk)
            else:
                sensors = sensors.copy()
            if function := function_address(callback):
                loop = NativeLoop(*job)
                loop.recalled = recalls
                result = loop(state, CFunction(function, ncontrol, callback_sensordata), sensors)
            else:
                loop = CallbackLoop(*job)
                loop.recalled = recalls
                result = loop(state.copy(), callback, sensors)

        self._finish(models)
        if not (return_control or return_warmstart):
            return result if return_sensor else result[0]
        results = list(result[: 2 if return_sensor else 1])
        if return_control:
            results.append(loop.applied_controls)
        if return_warmstart:
            results.append(loop.last_warmstart)
        return tuple(results)

    @exclusive
    def forward(
        self,
        initial_state: ArrayLike,
        *,
        initial_warmstart: ArrayLike | None = None,
        skipsensor: bool = False,
        chunk_size: int | None = None,
    ) -> Floats:
        """The `(nbatch, nsensordata)` sensor data of each state under zero control; zeros with `skipsensor`."""
        models = self._begin()
        state = floats("initial_state", initial_state, self._state_shape)
        warmstart = optional_floats("initial_warmstart", initial_warmstart, (self._nbatch, self._nv))
        chunk = arguments.chunk(chunk_size)
        sensordata = _queries.forward(models.engine, None, state, warmstart, skipsensor, chunk)
        self._finish(models)
        return sensordata

    @exclusive
    def reset(
        self,
        env_ids: ArrayLike,
        initial_state: ArrayLike,
        *,
        randomization: Mapping[str, ArrayLike] | None = None,
        initial_warmstart: ArrayLike | None = None,
        skipsensor: bool = False,
        chunk_size: int | None = None,
    ) -> tuple[Floats, Floats]:
        """Randomize some envs' models for good, and return their states and sensor data.

        Every array, given or returned, has one row for each of `env_ids`. `randomization` maps names in
        `SUPPORTED_FIELDS` to such rows, flat or in the field's own shape.
        """
        models = self._begin()
        envs = arguments.ids("env_ids", env_ids, self._nbatch).reshape(-1)
        state = floats("initial_state", initial_state, (len(envs), self.nstate))
        warmstart = optional_floats("initial_warmstart", initial_warmstart, (len(envs), self._nv))
        chunk = arguments.chunk(chunk_size)
        if randomization:
            models.editor.randomize(envs, randomization, chunk)
        sensordata = _queries.forward(models.engine, envs, state, warmstart, skipsensor, chunk)
        self._finish(models)
        return state.copy(), sensordata

    @exclusive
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
        """Translational and rotational Jacobians, `(nbatch, K, 3, nv)` or None each. A scalar id drops `K`."""
        models = self._begin()
        state = floats("initial_state", initial_state, self._state_shape)
        sites = arguments.ids("site_ids", site_ids, models.shared.nsite)
        optional_floats("initial_warmstart", initial_warmstart, (self._nbatch, self._nv))  # no effect on kinematics
        if not (jacp or jacr):
            raise ValueError("at least one of jacp and jacr must be True")
        jacobians = _queries.site_jacobians(models.engine, state, sites, jacp, jacr, arguments.chunk(chunk_size))
        self._finish(models)
        return jacobians

    @exclusive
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
        """`(nbatch, npoint)` bilinear terrain heights in m, clamped at the border.

        Args:
            offsets: `(npoint, 2)` in m from the body, turned by its "yaw", its whole rotation ("body"), or not at all
                ("world").
            output: "height" is the terrain's world z; "clearance" is the body's z less that.
        """
        models = self._begin()
        state = floats("initial_state", initial_state, self._state_shape)
        geom = one_id("hfield_geom_id", hfield_geom_id, models.shared.ngeom)
        if models.shared.geom_type[geom] != int(mujoco.mjtGeom.mjGEOM_HFIELD):
            raise ValueError(f"hfield_geom_id must name an hfield geom, and geom {geom} is not one")
        heights = _queries.hfield_heights(
            models.engine,
            state,
            geom,
            floats("offsets", offsets, (*(np.shape(offsets)[:1] or (1,)), 2)),
            one_id("frame_body_id", frame_body_id, models.shared.nbody),
            choice("alignment", str(alignment).lower(), _ALIGNMENTS),
            choice("output", str(output).lower(), _IS_CLEARANCE),
            arguments.chunk(chunk_size),
        )
        self._finish(models)
        return heights

    @exclusive
    def get_field(self, env_id: int, name: str) -> Floats:
        """A flat copy of one of `SUPPORTED_FIELDS`."""
        return self._open().editor.read(one_id("env_id", env_id, self._nbatch), find_field(name)).ravel()

    @exclusive
    def get_field_indexed(self, env_id: int, name: str, indices: ArrayLike) -> Any:
        """A scalar or `(k,)` of a one-wide field, and `(width,)` or `(k, width)` of the others."""
        values = self._open().editor.read(one_id("env_id", env_id, self._nbatch), find_field(name))
        rows = arguments.ids("indices", indices, len(values))
        picked = values[rows, 0] if values.shape[1] == 1 else values[rows]
        return picked if picked.ndim else float(picked)

    @exclusive
    def set_field_indexed(self, env_id: int, name: str, indices: ArrayLike, value: ArrayLike) -> None:
        """Write what `get_field_indexed` would read."""
        self._open().editor.write_rows(one_id("env_id", env_id, self._nbatch), find_field(name), indices, value)

    @exclusive
    def get_model(self, env_ids: ArrayLike) -> Any:
        """An env's live model, or a list of them. Each shares its memory with the others until it is edited."""
        models, envs = self._open(), arguments.ids("env_ids", env_ids, self._nbatch)
        return [models.hand_out(env) for env in envs.tolist()] if envs.ndim else models.hand_out(int(envs))

    def get_all_models(self) -> list[mujoco.MjModel]:
        return self.get_model(range(self._nbatch))

    @exclusive
    def worker_cpu_ids(self) -> tuple[int, ...]:
        """The CPU on which each pinned worker last ran; empty without `cpu_ids`."""
        return self._open().engine.team.seen_cpus()

    @exclusive
    def close(self) -> None:
        """Stop the threads and free the models, except those that `get_model` handed out. Closing twice is fine."""
        if self._models is not None:
            self._models.engine.close()
            self._models = None

    def __enter__(self) -> "BatchEnvPool":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open(self) -> Models:
        if self._models is None:
            raise RuntimeError("BatchEnvPool was used after pool close")
        return self._models

    def _begin(self) -> Models:
        models = self._open()
        models.engine.clear_status()
        return models

    def _finish(self, models: Models) -> None:
        if models.engine.flagged:
            report(models.engine, self._on_unstable)
