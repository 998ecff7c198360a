"""The substep loops: with controls given in advance, from a native controller, or from a Python callback.

pool.py has checked every array. Outputs are allocated here, and each method holds its arrays until the threads finish.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.string cimport memcpy

from pyx_pool._binding cimport address, mj
from pyx_pool._controllers cimport Controller
from pyx_pool._engine cimport Engine
from pyx_pool._lanes cimport Lane, diverged, load_state, row_of, take_warnings
from pyx_pool._sensing cimport NO_REFRESH, needs_solver
from pyx_pool._substep cimport Stepping

import numpy as np

from pyx_pool.arguments import check_callback_result

cdef object empty = np.empty, ndarray = np.ndarray, FLOAT64 = np.dtype(np.float64)


cdef class OpenLoop(Stepping):
    """All substeps of an env in one go. The env stops at its first warning."""

    cdef double* control
    cdef Py_ssize_t env_stride, step_stride

    def __call__(self, state, control):
        self.control = <double*>address(control)
        if control is not None:
            self.step_stride = self.ncontrol if control.ndim == 3 else 0
            self.env_stride = self.ncontrol * (self.nstep if control.ndim == 3 else 1)
        return self.dispatch(state, self.return_sensor)

    cdef int roll(self, Lane* lane, Py_ssize_t env, int nstep) noexcept nogil:
        """Return the number of substeps taken."""
        cdef double* control = row_of(self.control, env, self.env_stride)
        cdef int step, flags
        self.load(lane)
        for step in range(nstep):
            self.apply(lane, step, row_of(control, step, self.step_stride))
            self.advance(lane, step == nstep - 1, False)
            flags = take_warnings(lane)
            if flags:
                self.engine.flag(lane, flags)
                return step + 1
            if self.engine.should_stop(lane):
                return 0
        return nstep

    cdef void run(self, Lane* lane, Py_ssize_t env) noexcept nogil:
        cdef int taken = self.roll(lane, env, self.nstep)
        if 0 < taken < self.nstep and lane.n.nsensordata and self.shortcuts.skippable:
            taken = self.roll(lane, env, taken)  # it stopped on a substep whose sensors were skipped
        if taken:
            self.store(lane, True, True)


cdef class NativeLoop(Stepping):
    """All substeps of an env in one go, with the same results as CallbackLoop."""

    cdef Controller controller
    cdef double* sensors_in
    cdef double* scratch  # per lane: a state, a control, sensor data and a warmstart
    cdef Py_ssize_t scratch_width

    def __call__(self, state, Controller controller, sensordata):
        cdef Engine engine = self.engine
        self.scratch_width = engine.n.nstate + self.ncontrol + engine.n.nsensordata + engine.n.nv
        self.scratch_width += 16  # cache lines apart
        scratch = empty((engine.nlane, self.scratch_width))
        self.scratch = <double*>address(scratch)
        self.controller = controller
        self.sensors_in = <double*>address(sensordata)
        return self.dispatch(state, self.return_sensor)

    cdef bint sense_and_begin(self, Lane* lane) noexcept nogil:
        """Refresh the sensors. If that can be the first half of the next substep, make it so, and return True."""
        if (
            self.refresh == NO_REFRESH or lane.n.nsensordata == 0 or lane.n.caches
            or self.control_spec & ~mj.STATE_FORCES or not self.splits(lane) or diverged(lane)
        ):
            self.sense(lane)
            return False
        (mj.forward if needs_solver(&self.shortcuts, self.refresh) else mj.step1)(lane.model, lane.d.raw)
        return True

    cdef void run(self, Lane* lane, Py_ssize_t env) noexcept nogil:
        cdef double* next_state = row_of(self.scratch, lane - self.engine.lanes, self.scratch_width)
        cdef double* control = next_state + lane.n.nstate
        cdef double* next_sensors = control + self.ncontrol
        cdef double* warmstart = next_sensors + lane.n.nsensordata
        cdef double* state = row_of(self.state_in, env, lane.n.nstate)
        cdef double* sensors = row_of(self.sensors_in, env, lane.n.nsensordata)
        cdef bint reloads = lane.n.caches or not self.shortcuts.skippable  # more than the state may be in the MjData
        cdef bint reads = self.controller.reads_sensors, begun = False
        cdef int step, flags
        self.load(lane)
        for step in range(self.nstep):
            self.controller.compute(lane, step, state, sensors, control)
            self.apply(lane, step, control)
            self.advance(lane, reads or step == self.nstep - 1, begun)
            if step == self.nstep - 1:
                self.store(lane, True, True)
                return
            if self.controller.reads_state or reloads:
                state = next_state
                mj.getState(lane.model, lane.d.raw, state, mj.STATE_FULLPHYSICS)
            if reads:
                begun, sensors = self.sense_and_begin(lane), next_sensors
                memcpy(sensors, lane.d.sensordata, 8 * lane.n.nsensordata)
            flags = take_warnings(lane)
            if flags:
                self.engine.flag(lane, flags)
            if self.engine.should_stop(lane):
                return
            if reloads:
                memcpy(warmstart, lane.d.qacc_warmstart, 8 * lane.n.nv)
                load_state(lane, state, warmstart)


cdef class CallbackLoop(Stepping):
    """One substep of every env, then back to Python for the next controls."""

    cdef int step
    cdef double* control

    def __call__(self, state, callback, sensordata):
        """`state` and `sensordata` (None if the callback takes none) become the callback's, read-only."""
        cdef bint with_sensors = sensordata is not None
        cdef int step
        shape = (self.engine.nbatch, self.ncontrol)
        if self.carry and self.warmstart_out == NULL:
            self.keep_warmstart()
        for step in range(self.nstep):
            if self.engine.failed:
                break
            PyErr_CheckSignals()
            # Each substep gets new arrays, so the callback may keep them.
            state.setflags(False)
            if with_sensors:
                sensordata.setflags(False)
            control = callback(step, state, sensordata)
            if not (
                type(control) is ndarray and control.dtype is FLOAT64 and control.shape == shape
                and control.flags.c_contiguous
            ):
                check_callback_result(control, shape)
            self.step = step
            self.control = <double*>address(control)
            state, sensordata = self.dispatch(state, self.return_sensor if step == self.nstep - 1 else with_sensors)
            self.warmstart_in = self.warmstart_out
        return state, sensordata

    cdef void run(self, Lane* lane, Py_ssize_t env) noexcept nogil:
        cdef bint last = self.step == self.nstep - 1
        cdef bint sensors_read = last or self.sensors_out != NULL
        self.load(lane)
        self.apply(lane, self.step, row_of(self.control, env, self.ncontrol))
        self.advance(lane, sensors_read, False)
        self.store(lane, sensors_read, last)
