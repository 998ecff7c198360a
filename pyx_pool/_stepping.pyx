"""The substep loops: with controls given in advance, from a native controller, or from a Python callback.

pool.py has checked every array. Outputs are allocated here, and each method holds its arrays until the threads finish.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.string cimport memcpy, memset

from pyx_pool._binding cimport address, at, mj
from pyx_pool._controllers cimport Controller
from pyx_pool._engine cimport Engine, Task
from pyx_pool._lanes cimport Lane, diverged, load_state, option, row_of, take_warnings
from pyx_pool._sensing cimport FULL, NO_REFRESH, Shortcuts, allowed_shortcuts, needs_solver, refresh_sensors
from pyx_pool._views cimport switch_sensor_poses, switch_sensors, view_for_physics

import numpy as np

from pyx_pool.arguments import check_callback_result

cdef object empty = np.empty, ndarray = np.ndarray, FLOAT64 = np.dtype(np.float64)


cdef class Stepping(Task):
    cdef Shortcuts shortcuts
    cdef int nstep, control_spec, refresh
    cdef Py_ssize_t ncontrol, chunk
    cdef bint return_sensor, carry
    cdef object warmstart_array
    cdef readonly object applied_controls  # (nbatch, nstep, ncontrol), or None
    cdef readonly object last_warmstart  # (nbatch, nv), or None
    cdef double* applied
    cdef double* warmstart_in
    cdef double* warmstart_out
    cdef double* state_in
    cdef double* state_out
    cdef double* sensors_out  # NULL if the caller does not read them

    def __cinit__(
        self, Engine engine, int nstep, int control_spec, Py_ssize_t ncontrol, warmstart, bint carry, int refresh,
        bint return_sensor, bint return_control, bint return_warmstart, Py_ssize_t chunk,
    ):
        self.engine = engine
        self.shortcuts = allowed_shortcuts(engine.shortcuts)
        self.nstep, self.control_spec, self.ncontrol = nstep, control_spec, ncontrol
        self.carry, self.refresh, self.return_sensor, self.chunk = carry, refresh, return_sensor, chunk
        self.warmstart_array = warmstart
        self.warmstart_in = <double*>address(warmstart)
        if return_warmstart:
            self.keep_warmstart()
        if return_control:
            self.applied_controls = np.zeros((engine.nbatch, nstep, ncontrol))
            self.applied = <double*>address(self.applied_controls)

    cdef int keep_warmstart(self) except -1:
        self.last_warmstart = empty((self.engine.nbatch, self.engine.n.nv))
        self.warmstart_out = <double*>address(self.last_warmstart)
        return 0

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

    cdef void load(self, Lane* lane) noexcept nogil:
        if not self.shortcuts.callbacks:
            view_for_physics(lane)
        load_state(lane, row_of(self.state_in, lane.env, lane.n.nstate), row_of(self.warmstart_in, lane.env, lane.n.nv))

    cdef void apply(self, Lane* lane, int step, const double* control) noexcept nogil:
        if step and not self.carry:
            memset(lane.d.qacc_warmstart, 0, 8 * lane.n.nv)
        if control != NULL:
            mj.setState(lane.model, lane.d.raw, control, self.control_spec)
            if self.applied != NULL:
                memcpy(row_of(self.applied, lane.env * self.nstep + step, self.ncontrol), control, 8 * self.ncontrol)

    cdef bint splits(self, Lane* lane) noexcept nogil:
        """Whether mj_step1 and mj_step2 are the same as mj_step here."""
        cdef bint by_integrator = mj.SPLIT_INTEGRATORS >> option(lane, at.integrator) & 1
        return by_integrator and self.shortcuts.skippable and self.shortcuts.splittable

    cdef void advance(self, Lane* lane, bint sensors_read, bint begun) noexcept nogil:
        """Take a substep, or its second half if it is `begun`, with only the sensors that no refresh will replace."""
        cdef bint early = sensors_read and self.refresh == NO_REFRESH
        cdef bint late = sensors_read and self.refresh != FULL and self.shortcuts.acceleration
        if not self.shortcuts.skippable:
            mj.step(lane.model, lane.d.raw)
            return
        switch_sensor_poses(lane, early or late)
        if late and not early and not begun and self.splits(lane):
            switch_sensors(lane, False)
            mj.step1(lane.model, lane.d.raw)
            begun = True
        switch_sensors(lane, early or late)
        (mj.step2 if begun else mj.step)(lane.model, lane.d.raw)
        if sensors_read and self.refresh != NO_REFRESH:
            switch_sensor_poses(lane, True)
            switch_sensors(lane, True)

    cdef void sense(self, Lane* lane) noexcept nogil:
        if self.refresh != NO_REFRESH and lane.n.nsensordata:
            refresh_sensors(lane, &self.shortcuts, self.refresh)

    cdef void store(self, Lane* lane, bint sensors_read, bint last) noexcept nogil:
        cdef double* state = row_of(self.state_out, lane.env, lane.n.nstate)
        mj.getState(lane.model, lane.d.raw, state, mj.STATE_FULLPHYSICS)
        if self.warmstart_out != NULL:
            memcpy(row_of(self.warmstart_out, lane.env, lane.n.nv), lane.d.qacc_warmstart, 8 * lane.n.nv)
        if sensors_read:
            self.sense(lane)
        if self.sensors_out != NULL:
            memcpy(row_of(self.sensors_out, lane.env, lane.n.nsensordata), lane.d.sensordata, 8 * lane.n.nsensordata)
        if last:
            self.engine.chain.remember(lane.env, state, lane.d.sensordata)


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
