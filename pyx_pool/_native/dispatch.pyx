"""Runs a kernel over envs: gives each its model, turns MuJoCo's complaints into status flags, and heeds Ctrl-C."""

from cpython.exc cimport PyErr_CheckSignals, PyErr_Occurred
from libc.stdint cimport INT64_MAX
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset, strcpy

from pyx_pool._native.arguments cimport address
from pyx_pool._native.binding cimport (
    at, call_trapped, call_untrapped, has_global_callbacks, mj, mute_profiler, unmute_profiler,
)
from pyx_pool._native.chain cimport SENSORS_AT
from pyx_pool._native.lanes cimport ENGINE_ERROR, ENGINE_WARNING, option, point_at_data, point_at_model, take_warnings
from pyx_pool._native.platform cimport atom_load, atom_or, atom_store, coarse_time

import mujoco
import numpy as np

from pyx_pool.status import report

cdef enum:
    POLL_NS = 100_000_000  # looking for signals takes the GIL, which a busy Python thread holds for 5 ms


cdef class Kernel:
    """What to do for one env. `run` may be cut short by mju_error, so it must own nothing that needs freeing."""

    cdef void run(self, Lane* lane, Py_ssize_t row) noexcept nogil:
        pass

    cdef void recover(self, Lane* lane) noexcept nogil:
        """Undo what an interrupted `run` did to the lane's model."""


cdef void run_rows(void* argument) noexcept nogil:
    cdef Lane* lane = <Lane*>argument
    cdef int64_t* env_ids = (<Kernel>lane.kernel).env_ids
    cdef int flags
    while lane.row < lane.stop and not (<Kernel>lane.kernel).dispatcher.should_stop(lane):
        (<Kernel>lane.kernel).dispatcher.select(lane, lane.row if env_ids == NULL else env_ids[lane.row])
        if option(lane, at.enableflags) & mj.ENBL_UNSUPPORTED:
            mj.error("sleeping or IPC contact was enabled in this env's model, and the pool does not support it")
        (<Kernel>lane.kernel).run(lane, lane.row)
        flags = take_warnings(lane)
        if flags or lane.warned:
            (<Kernel>lane.kernel).dispatcher.flag(lane, flags)
        lane.row += 1


cdef void reset_data(void* lane) noexcept nogil:
    mj.resetData((<Lane*>lane).m.raw, (<Lane*>lane).d.raw)


cdef void run_chunk(void* kernel, int index, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Lane* lane = &(<Kernel>kernel).dispatcher.lanes[index]
    lane.kernel, lane.row, lane.stop = kernel, start, stop
    lane.viewed = NULL
    while call_trapped(run_rows, lane, lane.text, &lane.warned):
        (<Kernel>kernel).dispatcher.flag(lane, ENGINE_ERROR)
        (<Kernel>kernel).recover(lane)
        call_trapped(reset_data, lane, lane.text, &lane.warned)  # the error left the MjData's stack unbalanced
        lane.row += 1


cdef void check_signals(void* dispatcher) noexcept nogil:
    (<Dispatcher>dispatcher).next_poll = coarse_time() + POLL_NS
    with gil:
        try:
            PyErr_CheckSignals()
        except BaseException as error:
            (<Dispatcher>dispatcher).interrupt(error)


cdef void while_waiting(void* kernel) noexcept nogil:
    if coarse_time() > (<Kernel>kernel).dispatcher.next_poll:
        check_signals(<void*>(<Kernel>kernel).dispatcher)


cdef int point_at_pruning(ModelArrays* m, pruning) except -1:
    m.pruning = <int64_t*>address(pruning.words) if pruning is not None else NULL
    m.npruning = len(pruning.words) if pruning is not None else 0
    return 0


cdef class Dispatcher:
    """Owns the threads, with an MjData and a copy of the shared model for each. One caller at a time."""

    def __cinit__(self, template, shared_model, Py_ssize_t nbatch, int nlane, tuple cpu_ids, str on_unstable):
        self.template, self.nbatch, self.on_unstable = template, nbatch, on_unstable
        m = self.shared_model = shared_model
        self.n = Sizes(
            m.nq, m.nv, m.nu, m.nbody, m.ngeom, m.nsite, m.neq, m.nmocap, m.nuserdata, m.nsensor, m.nsensordata,
            mujoco.mj_stateSize(m, mj.STATE_FULLPHYSICS), mujoco.mj_stateSize(m, mj.STATE_USER), m.nflex, m.nplugin,
        )
        self.endings_array = np.full((nbatch, SENSORS_AT + m.nsensordata), np.nan)
        self.endings = <double*>address(self.endings_array)
        self.status = np.zeros((2, nbatch), np.uint8)[0]
        self.flags = <unsigned char*>address(self.status)
        self.stopped = self.flags + nbatch
        self.own_models = {}
        self.lane_objects = [None] * nlane
        self.lanes = <Lane*>calloc(nlane, sizeof(Lane))
        self.no_geoms = <int*>calloc(m.nbody, sizeof(int))
        if self.lanes == NULL or self.no_geoms == NULL:
            raise MemoryError
        self.nlane = nlane
        for index in range(nlane):
            self.open_lane(index)
        self.lanes[0].is_caller = cpu_ids is None
        self.team = Team(nlane, cpu_ids)

    def __dealloc__(self):
        free(self.lanes)
        free(self.own)
        free(self.no_geoms)

    cdef int open_lane(self, int index) except -1:
        cdef Lane* lane = &self.lanes[index]
        model = self.template.copy()
        data, view = mujoco.MjData(model), np.empty(at.struct_size + 16, np.int64)  # cache lines apart
        scratch = np.empty(self.n.ninput + 2 * self.n.nv + 16)
        self.lane_objects[index] = model, data, view, scratch
        self.selections = {}  # they point into the lanes' data
        point_at_model(&lane.scratch, model)
        point_at_data(&lane.d, data)
        lane.n, lane.index = self.n, index
        lane.control = <double*>address(scratch)
        lane.warmstart = lane.control + self.n.ninput
        lane.velocity = lane.warmstart + self.n.nv
        lane.view = <int64_t*>address(view)
        lane.warned = False
        lane.reported_rank = INT64_MAX
        return 0

    cdef Lane* idle_lane(self) except NULL:
        """A lane for the caller to use between runs."""
        cdef int index
        if self.team.lost_to_fork():
            for index in range(self.nlane):  # the fork may have caught another thread in the middle of a step
                self.open_lane(index)
            self.team.start()
        return self.lanes

    def use_pruning(self, pruning):
        """For the envs that run on the shared model."""
        cdef int index
        self.pruning = pruning
        for index in range(self.nlane):
            point_at_pruning(&self.lanes[index].scratch, pruning)

    def use_own_model(self, Py_ssize_t env, model, pruning):
        """From now on `env` runs on `model` itself, and the overlay no longer applies to it."""
        if self.own == NULL:
            self.own = <ModelArrays*>calloc(self.nbatch, sizeof(ModelArrays))
            if self.own == NULL:
                raise MemoryError
        self.own_models[env] = model, pruning
        point_at_model(&self.own[env], model)
        point_at_pruning(&self.own[env], pruning)

    def use_overlay(self, runs, values):
        """Before an env runs on the shared model, write `values[env]` over `runs`: (first word, count) rows."""
        self.overlay = (runs, values)
        self.runs, self.nrun = <int64_t*>address(runs), len(runs)
        self.values, self.nword = <int64_t*>address(values), values.shape[1]

    cdef void clear_status(self) noexcept:
        cdef int index
        if self.flagged:
            memset(self.flags, 0, self.nbatch)
            memset(self.stopped, 0, self.nbatch)
            self.flagged = self.failed = 0
            for index in range(self.nlane):
                self.lanes[index].reported_rank = INT64_MAX

    cdef str first_message(self):
        """MuJoCo's words for the first env that failed or, if none did, the first that was flagged."""
        cdef int index, first = 0
        for index in range(self.nlane):
            if self.lanes[index].reported_rank < self.lanes[first].reported_rank:
                first = index
        return self.lanes[first].reported.decode(errors="replace")

    cdef int report(self, bint stepped) except -1:
        if self.flagged:
            report(self.status, self.first_message(), self.on_unstable, stepped)
        return 0

    cdef void interrupt(self, object error) noexcept:
        """End the run that is in progress, and have it raise `error`. Ctrl-C wins over an earlier exception."""
        if self.interruption is None or not isinstance(error, Exception):
            self.interruption = error
        atom_store(&self.cancelled, 1)

    cdef int run(self, Kernel kernel, Py_ssize_t nrow, Py_ssize_t chunk) except -1:
        self.idle_lane()
        kernel.dispatcher, kernel.callbacks = self, has_global_callbacks()
        self.cancelled, self.interruption = 0, None
        self.next_poll = coarse_time() + POLL_NS
        mute_profiler()
        # The kernel's creator holds every array that it points to; the rows that threads write to are disjoint.
        with nogil:
            self.team.run(run_chunk, while_waiting, <void*>kernel, nrow, chunk)
        unmute_profiler()
        if PyErr_Occurred():  # left by a Python mjcb_* callback that raised on this thread
            return -1
        if self.cancelled:
            interruption, self.interruption = self.interruption, None
            raise interruption
        return 0

    cdef void select(self, Lane* lane, Py_ssize_t env) noexcept nogil:
        """Make `lane.m` the model of `env`."""
        cdef int64_t* values = self.values + env * self.nword
        cdef Py_ssize_t i
        lane.env = env
        if self.own != NULL and self.own[env].raw != NULL:
            lane.m = &self.own[env]
        else:
            lane.m = &lane.scratch
            for i in range(self.nrun):
                memcpy(<int64_t*>lane.m.raw + self.runs[2 * i], values, 8 * self.runs[2 * i + 1])
                values += self.runs[2 * i + 1]
        lane.model = lane.m.raw

    cdef void keep_edits(self, Lane* lane) noexcept nogil:
        """Call it after writing to `lane.m`."""
        cdef int64_t* values = self.values + lane.env * self.nword
        cdef Py_ssize_t i
        if lane.m == &lane.scratch:
            for i in range(self.nrun):
                memcpy(values, <int64_t*>lane.m.raw + self.runs[2 * i], 8 * self.runs[2 * i + 1])
                values += self.runs[2 * i + 1]

    cdef void flag(self, Lane* lane, int flags) noexcept nogil:
        """Record `flags` for the lane's env; none means a warning that MuJoCo keeps no counter for."""
        cdef int64_t rank = lane.env if flags & ENGINE_ERROR else lane.env + self.nbatch
        atom_or(&self.flags[lane.env], flags or ENGINE_WARNING)
        atom_store(&self.flagged, 1)
        if flags & ENGINE_ERROR:
            atom_store(&self.failed, 1)
        if rank < lane.reported_rank:
            lane.reported_rank = rank
            strcpy(lane.reported, lane.text)
        lane.text[0] = 0
        lane.warned = False

    cdef bint should_stop(self, Lane* lane) noexcept nogil:
        if lane.is_caller and coarse_time() > self.next_poll:
            call_untrapped(check_signals, <void*>self)
        return atom_load(&self.cancelled)
