"""Calls floor.c with the controls that the PD law will choose."""

import ctypes
import functools
from pathlib import Path

import mujoco
import numpy as np
from contenders import Run
from workload import FULLPHYSICS, Workload

from pyx_pool import BatchEnvPool, PDController
from pyx_pool.arguments import Floats

_MUJOCO = ctypes.CDLL(mujoco._functions.__file__)
_PROFILER = ctypes.c_void_p.in_dll(_MUJOCO, "mjcb_time")


class _Job(ctypes.Structure):
    _fields_ = (("pointers", ctypes.c_void_p * 7), ("integers", ctypes.c_int * 8))


def floor(work: Workload, library: Path, profiler: bool) -> Run:
    """`profiler` leaves on the timers that MuJoCo's Python bindings install, as they are for every peer."""
    run_floor = ctypes.CDLL(str(library)).run_floor
    run_floor.restype = ctypes.c_double
    model, datas = work.model, [mujoco.MjData(work.model) for _ in range(work.nthread)]
    functions = [ctypes.cast(_MUJOCO[name], ctypes.c_void_p) for name in ("mj_step", "mj_setState", "mj_getState")]

    @functools.cache
    def controls(ncall: int) -> Floats:
        pd = PDController(work.kp, work.kd, work.target)
        with BatchEnvPool(model, nbatch=work.nbatch, on_unstable="raise") as pool:
            _, applied = pool.step(work.state, nstep=ncall * work.nstep, control_callback=pd, return_control=True)
        return applied.reshape(work.nbatch, ncall, work.nstep, -1).swapaxes(0, 1).copy()

    def run(ncall: int) -> tuple[float, Floats]:
        state = work.state.copy()
        lanes = np.array([(d._address, d.ctrl.ctypes.data, d.qacc_warmstart.ctypes.data) for d in datas], np.uintp)
        job = _Job(
            (*functions, model._address, lanes.ctypes.data, state.ctypes.data, controls(ncall).ctypes.data),
            (FULLPHYSICS, work.nthread, ncall, work.nbatch, work.nstep, state.shape[1], model.nu, model.nv),
        )
        installed = _PROFILER.value
        _PROFILER.value = installed if profiler else None
        seconds = run_floor(ctypes.byref(job))
        _PROFILER.value = installed
        if seconds < 0:
            raise OSError("the floor could not start its threads")
        return seconds, state[:, 1 : 1 + model.nq]

    return run
