"""The one substep loop, whatever the controller. An env that fails finishes that substep, and takes no more."""

from libc.math cimport fabs, isnan
from libc.string cimport memcpy, memset

from pyx_pool._native.binding cimport at, mj
from pyx_pool._native.chain cimport ending_of, remember, sensors_of
from pyx_pool._native.lanes cimport (
    BAD_CONTROL, DIVERGED, clear_inputs, diverged, load_state, option, row_of, take_warnings,
)
from pyx_pool._native.platform cimport atom_store
from pyx_pool._native.shortcuts cimport advance, prepare, refresh

import mujoco

cdef int DEFAULT_ITERATIONS = mujoco.MjOption().iterations


cdef inline bint is_bad(const double* values, Py_ssize_t count, Py_ssize_t nbounded) noexcept nogil:
    """Whether any value is NaN, or any of the first `nbounded` is huge."""
    cdef Py_ssize_t i
    for i in range(count):
        if not fabs(values[i]) <= mj.MAXVAL and (i < nbounded or isnan(values[i])):
            return True
    return False


cdef class Substeps(Kernel):
    """stepping.pyx fills it in, and holds every array that it points to."""

    cdef void run(self, Lane* lane, Py_ssize_t row) noexcept nogil:
        # The state and the warmstart that the next substep starts from, and the sensors that its controller sees.
        cdef double* state = row_of(self.state_in, row, lane.n.nstate)
        cdef double* warmstart = row_of(self.warmstart_in, row, lane.n.nv)
        cdef double* sensors = row_of(self.sensors_in, row, lane.n.nsensordata)
        cdef const double* control
        cdef bint last, begun = False
        cdef int step, flags, wants
        if self.dispatcher.stopped[lane.env]:
            self.repeat(lane, row)
            return
        if not self.load(lane, row):
            return
        for step in range(self.first, self.stop):
            control = self.controller.compute(lane, step, state, sensors)
            flags = self.apply(lane, step, control)
            last = flags or step == self.nstep - 1
            wants = self.last_wants if last or not lane.shortcuts.skippable else self.each_wants
            advance(lane, wants, self.mode, begun)

            flags |= take_warnings(lane)
            if flags or lane.warned:
                if wants != self.last_wants:  # it was the env's last after all, so take it again with nothing left out
                    load_state(lane, state, warmstart)
                    self.apply(lane, step, control)
                    advance(lane, self.last_wants, self.mode, False)
                    flags |= take_warnings(lane)
                self.dispatcher.flag(lane, flags)
                self.dispatcher.stopped[lane.env] = last = True

            state = row_of(self.state_out, row, lane.n.nstate)
            mj.getState(lane.model, lane.d.raw, state, mj.STATE_FULLPHYSICS)
            warmstart = row_of(self.warmstart_out, row, lane.n.nv) if self.warmstart_out != NULL else lane.warmstart
            memcpy(warmstart, lane.d.qacc_warmstart, 8 * lane.n.nv)
            begun = refresh(
                lane, self.last_wants if last else self.each_wants, self.mode,
                not last and step + 1 < self.stop and not self.spec & ~mj.STATE_FORCES,
            )
            self.record(lane, row, step, last)
            if last or self.dispatcher.should_stop(lane):
                break
            if sensors != NULL:
                sensors = lane.d.sensordata
        self.pause(lane, row)

    cdef bint load(self, Lane* lane, Py_ssize_t row) noexcept nogil:
        cdef double* leftovers = row_of(self.leftovers, row, lane.n.ninput + lane.n.nsensordata)
        if self.outputs is not None:
            self.outputs.clear(lane)
        if self.trajectory is not None:
            self.trajectory.clear(lane)
        prepare(lane, self.last_wants, self.callbacks)
        load_state(lane, row_of(self.state_in, row, lane.n.nstate), row_of(self.warmstart_in, row, lane.n.nv))
        if self.first and leftovers != NULL:
            mj.setState(lane.model, lane.d.raw, leftovers, mj.STATE_USER)
            memcpy(lane.d.sensordata, leftovers + lane.n.ninput, 8 * lane.n.nsensordata)
        if (
            self.watches_solver and option(lane, at.iterations) < DEFAULT_ITERATIONS
            and not option(lane, at.disableflags) & mj.DSBL_WARMSTART
        ):
            atom_store(&self.capped, 1)
        return self.controller.accepts(lane)

    cdef int apply(self, Lane* lane, int step, const double* control) noexcept nogil:
        """Hand MuJoCo the control, if it is sound. MuJoCo checks only `ctrl`, and only after any delay and clamp."""
        if step and not self.carry:
            memset(lane.d.qacc_warmstart, 0, 8 * lane.n.nv)
        if control == NULL:
            return 0
        if self.controls_out != NULL:
            memcpy(row_of(self.controls_out, lane.row * self.nstep + step, self.ncontrol), control, 8 * self.ncontrol)
        if is_bad(control, self.ncontrol, self.nbounded):
            clear_inputs(lane)
            return DIVERGED if diverged(lane) else BAD_CONTROL  # a controller is not to blame for a bad state
        if self.spec == mj.STATE_CTRL:
            memcpy(lane.d.ctrl, control, 8 * self.ncontrol)
        else:
            mj.setState(lane.model, lane.d.raw, control, self.spec)
        return 0

    cdef void record(self, Lane* lane, Py_ssize_t row, int step, bint last) noexcept nogil:
        cdef double* state = row_of(self.state_out, row, lane.n.nstate)
        if self.trajectory is not None:  # an env that stops repeats its last entry
            self.trajectory.copy(lane, row * self.nstep + step, row * self.nstep + (self.nstep if last else step + 1))
        if not last:
            return
        if self.outputs is not None:
            self.outputs.copy(lane, row, row + 1)
        remember(ending_of(self.dispatcher.endings, &lane.n, lane.env), lane, state[0])
        if diverged(lane) or is_bad(state, lane.n.nstate, 0):  # MuJoCo would notice only in the next call
            self.dispatcher.flag(lane, DIVERGED)

    cdef void pause(self, Lane* lane, Py_ssize_t row) noexcept nogil:
        """Keep what the caller or the next run needs, before another env takes the lane."""
        cdef double* leftovers = row_of(self.leftovers, row, lane.n.ninput + lane.n.nsensordata)
        if self.sensors_out != NULL:
            memcpy(row_of(self.sensors_out, row, lane.n.nsensordata), lane.d.sensordata, 8 * lane.n.nsensordata)
        if leftovers != NULL:
            mj.getState(lane.model, lane.d.raw, leftovers, mj.STATE_USER)
            memcpy(leftovers + lane.n.ninput, lane.d.sensordata, 8 * lane.n.nsensordata)

    cdef void repeat(self, Lane* lane, Py_ssize_t row) noexcept nogil:
        """Give an env that stopped in an earlier run the results that it had then."""
        cdef double* sensors = sensors_of(ending_of(self.dispatcher.endings, &lane.n, lane.env))
        memcpy(row_of(self.state_out, row, lane.n.nstate), row_of(self.state_in, row, lane.n.nstate), 8 * lane.n.nstate)
        if self.sensors_out != NULL:
            memcpy(row_of(self.sensors_out, row, lane.n.nsensordata), sensors, 8 * lane.n.nsensordata)
