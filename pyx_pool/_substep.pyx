"""The parts of the loops in _stepping.pyx: loading an env, applying a control, a substep, and storing the result."""

from libc.string cimport memcpy, memset

from pyx_pool._binding cimport address, at, mj
from pyx_pool._engine cimport Engine
from pyx_pool._lanes cimport load_state, option, row_of
from pyx_pool._sensing cimport FULL, NO_REFRESH, allowed_shortcuts, refresh_sensors
from pyx_pool._views cimport switch_sensor_poses, switch_sensors, view_for_physics

import numpy as np

cdef object empty = np.empty


cdef class Stepping(Task):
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
            if lane.m.nwatched and lane.n.nsensordata and not self.recalled:
                self.engine.chain.was_edited(lane.env, lane.m)  # notes which model these sensors are from
            self.engine.chain.remember(lane.env, state, lane.d.sensordata)
