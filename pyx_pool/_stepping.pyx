"""The substep loops: with controls given in advance, from a native controller, or from a Python callback.

pool.py has checked every array. Outputs are allocated here, and each method holds its arrays until the threads finish.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.string cimport memcpy, memset

from pyx_pool._binding cimport address, mj
from pyx_pool._controllers cimport Controller
from pyx_pool._engine cimport Engine, Task
from pyx_pool._lanes cimport Lane, load_state, row_of, take_warnings
from pyx_pool._sensing cimport (
    FULL,
    NO_REFRESH,
    Shortcuts,
    allowed_shortcuts,
    refresh_sensors,
    restore_sensors,
    step_without_sensors,
)

import numpy as np

from pyx_pool.arguments import check_callback_result

cdef object empty = np.empty


cdef class Stepping(Task):
    cdef Shortcuts shortcuts
    cdef int nstep, control_spec, refresh
    cdef Py_ssize_t ncontrol, chunk
    cdef bint return_sensor, carry
    cdef object warmstart_array
    cdef readonly object applied_controls  # (nbatch, nstep, ncontrol), or None
    cdef readonly object last_warmstart  # (nbatch, nv), or None
    cdef double* applied
    cdef double* warmstart_out
    cdef double* warmstart
    cdef double* state_in
    cdef double* state_out
    cdef double* sensors_out  # NULL if nobody reads them

    def __cinit__(
        self, Engine engine, tuple shortcuts, int nstep, int control_spec, Py_ssize_t ncontrol, warmstart,
        int refresh, bint return_sensor, bint return_control, Py_ssize_t chunk, bint carry, bint return_warmstart,
    ):
        self.engine = engine
        self.shortcuts = allowed_shortcuts(shortcuts)
        self.nstep, self.control_spec, self.ncontrol = nstep, control_spec, ncontrol
        self.refresh, self.return_sensor, self.chunk = refresh, return_sensor, chunk
        self.warmstart_array = warmstart
        self.warmstart = <double*>address(warmstart)
        self.carry = carry
        if carry or return_warmstart:
            self.last_warmstart = empty((engine.nbatch, engine.n.nv))
            self.warmstart_out = <double*>address(self.last_warmstart)
        if return_control:
            self.applied_controls = np.zeros((engine.nbatch, nstep, ncontrol))
            self.applied = <double*>address(self.applied_controls)

    cdef tuple dispatch(self, state, bint with_sensors):
        """Run every env from `state`, into new arrays."""
        cdef Engine engine = self.engine
        next_state = empty((engine.nbatch, engine.n.nstate))
        sensordata = empty((engine.nbatch, engine.n.nsensordata)) if with_sensors else None
        self.state_in = <double*>address(state)
        self.state_out = <double*>address(next_state)
        self.sensors_out = <double*>address(sensordata)
        engine.run(self, engine.nbatch, self.chunk)
        return next_state, sensordata

    cdef void advance(self, Lane* lane, int step, const double* control, bint sensors_read) noexcept nogil:
        if control != NULL:
            mj.setState(lane.m.raw, lane.d.raw, control, self.control_spec)
            if self.applied != NULL:
                memcpy(row_of(self.applied, lane.env * self.nstep + step, self.ncontrol), control, 8 * self.ncontrol)
        if self.refresh == FULL or (self.refresh != NO_REFRESH and not self.shortcuts.acceleration):
            sensors_read = False  # the refresh replaces them all
        if sensors_read or not self.shortcuts.skippable:
            mj.step(lane.m.raw, lane.d.raw)
        else:
            step_without_sensors(lane)

    cdef void store(self, Lane* lane, double* state, double* sensordata) noexcept nogil:
        mj.getState(lane.m.raw, lane.d.raw, state, mj.STATE_FULLPHYSICS)
        if self.warmstart_out != NULL:
            memcpy(row_of(self.warmstart_out, lane.env, lane.n.nv), lane.d.qacc_warmstart, 8 * lane.n.nv)
        if sensordata != NULL and lane.n.nsensordata:
            if self.refresh != NO_REFRESH:
                refresh_sensors(lane, &self.shortcuts, self.refresh)
            memcpy(sensordata, lane.d.sensordata, 8 * lane.n.nsensordata)

    cdef void recover(self, Lane* lane) noexcept nogil:
        restore_sensors(lane)


cdef class OpenLoop(Stepping):
    """All substeps of an env in one go. Warmstart carries over, and the env stops at its first warning."""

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
        load_state(lane, row_of(self.state_in, env, lane.n.nstate), row_of(self.warmstart, env, lane.n.nv))
        for step in range(nstep):
            if step and not self.carry:
                memset(lane.d.qacc_warmstart, 0, 8 * lane.n.nv)
            self.advance(lane, step, row_of(control, step, self.step_stride), self.return_sensor and step == nstep - 1)
            flags = take_warnings(lane)
            if flags:
                self.engine.flag(lane, flags)
                return step + 1
            if self.engine.should_stop(lane):
                break
        return nstep

    cdef void run(self, Lane* lane, Py_ssize_t env) noexcept nogil:
        cdef int taken = self.roll(lane, env, self.nstep)
        if taken < self.nstep and self.return_sensor and self.shortcuts.skippable:
            self.roll(lane, env, taken)  # it stopped on a substep whose sensors were skipped
        self.store(lane, row_of(self.state_out, env, lane.n.nstate), row_of(self.sensors_out, env, lane.n.nsensordata))


cdef class NativeLoop(Stepping):
    """All substeps of an env in one go, each the same as a substep of CallbackLoop."""

    cdef Controller controller
    cdef double* sensors_in
    cdef double* scratch  # per lane: a state, a control and sensor data
    cdef Py_ssize_t scratch_width

    def __call__(self, state, Controller controller, sensordata):
        cdef Engine engine = self.engine
        self.scratch_width = engine.n.nstate + self.ncontrol + engine.n.nsensordata + 16  # cache lines apart
        scratch = empty((engine.nlane, self.scratch_width))
        self.scratch = <double*>address(scratch)
        self.controller = controller
        self.sensors_in = <double*>address(sensordata)
        return self.dispatch(state, self.return_sensor)

    cdef void run(self, Lane* lane, Py_ssize_t env) noexcept nogil:
        cdef double* next_state = row_of(self.scratch, lane - self.engine.lanes, self.scratch_width)
        cdef double* control = next_state + lane.n.nstate
        cdef double* next_sensors = control + self.ncontrol if self.controller.reads_sensors else NULL
        cdef double* state = row_of(self.state_in, env, lane.n.nstate)
        cdef double* sensors = row_of(self.sensors_in, env, lane.n.nsensordata)
        cdef double* warmstart = self.warmstart
        cdef int step, flags
        for step in range(self.nstep):
            if step == self.nstep - 1:
                next_state = row_of(self.state_out, env, lane.n.nstate)
                next_sensors = row_of(self.sensors_out, env, lane.n.nsensordata)
            load_state(lane, state, row_of(warmstart, env, lane.n.nv))
            warmstart = self.warmstart_out if self.carry else NULL
            self.controller.compute(lane, step, state, sensors, control)
            self.advance(lane, step, control, next_sensors != NULL)
            self.store(lane, next_state, next_sensors)
            state, sensors = next_state, next_sensors
            flags = take_warnings(lane)
            if flags:
                self.engine.flag(lane, flags)
            if self.engine.should_stop(lane):
                return


cdef class CallbackLoop(Stepping):
    """One substep of every env, then back to Python for the next controls."""

    cdef int step
    cdef double* control

    def __call__(self, state, callback, sensordata):
        """`state` and `sensordata` (None if the callback takes none) become the callback's, read-only."""
        cdef bint with_sensors = sensordata is not None
        cdef int step
        shape = (self.engine.nbatch, self.ncontrol)
        for step in range(self.nstep):
            if self.engine.failed:
                break
            PyErr_CheckSignals()
            # Each substep gets new arrays, so the callback may keep them.
            state.setflags(False)
            if with_sensors:
                sensordata.setflags(False)
            control = callback(step, state, sensordata)
            check_callback_result(control, shape)
            self.step = step
            self.control = <double*>address(control)
            state, sensordata = self.dispatch(state, self.return_sensor if step == self.nstep - 1 else with_sensors)
            self.warmstart = self.warmstart_out if self.carry else NULL
        return state, sensordata

    cdef void run(self, Lane* lane, Py_ssize_t env) noexcept nogil:
        load_state(lane, row_of(self.state_in, env, lane.n.nstate), row_of(self.warmstart, env, lane.n.nv))
        self.advance(lane, self.step, row_of(self.control, env, self.ncontrol), self.sensors_out != NULL)
        self.store(lane, row_of(self.state_out, env, lane.n.nstate), row_of(self.sensors_out, env, lane.n.nsensordata))
