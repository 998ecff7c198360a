"""Runs a task over envs: gives each its model, turns MuJoCo's complaints into status flags, and heeds Ctrl-C."""

from cpython.exc cimport PyErr_CheckSignals, PyErr_Occurred
from libc.stdint cimport INT64_MAX
from libc.stdlib cimport calloc, free
from libc.string cimport memset, strcpy

from pyx_pool._binding cimport address, call_trapped, call_untrapped, mj, mute_profiler, unmute_profiler
from pyx_pool._lanes cimport ENGINE_ERROR, ENGINE_WARNING, point_at_data, point_at_model, take_warnings, word_at
from pyx_pool._platform cimport atom_load, atom_or, atom_store, coarse_time

import copy

import mujoco
import numpy as np

cdef enum:
    POLL_NS = 100_000_000  # looking for signals takes the GIL, which a busy Python thread holds for 5 ms


cdef class Task:
    """What to do for one env. `run` may be cut short by mju_error, so it must own nothing that needs freeing."""

    cdef void run(self, Lane* lane, Py_ssize_t row) noexcept nogil:
        pass

    cdef void recover(self, Lane* lane) noexcept nogil:
        """Undo what an interrupted `run` did to the lane's model."""


cdef void run_rows(void* argument) noexcept nogil:
    cdef Lane* lane = <Lane*>argument
    cdef int64_t* env_ids = (<Task>lane.task).env_ids
    cdef int flags
    while lane.row < lane.stop and not (<Task>lane.task).engine.should_stop(lane):
        (<Task>lane.task).engine.select(lane, lane.row if env_ids == NULL else env_ids[lane.row])
        (<Task>lane.task).run(lane, lane.row)
        flags = take_warnings(lane)
        if flags or lane.warned:
            (<Task>lane.task).engine.flag(lane, flags)
        lane.row += 1


cdef void reset_data(void* lane) noexcept nogil:
    mj.resetData((<Lane*>lane).m.raw, (<Lane*>lane).d.raw)


cdef void run_chunk(void* task, int index, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Lane* lane = &(<Task>task).engine.lanes[index]
    lane.task, lane.row, lane.stop = task, start, stop
    while call_trapped(run_rows, lane, lane.text, &lane.warned):
        (<Task>task).engine.flag(lane, ENGINE_ERROR)
        (<Task>task).recover(lane)
        call_trapped(reset_data, lane, lane.text, &lane.warned)  # the error left the MjData's stack unbalanced
        lane.row += 1


cdef void check_signals(void* engine) noexcept nogil:
    (<Engine>engine).next_poll = coarse_time() + POLL_NS
    with gil:
        try:
            PyErr_CheckSignals()
        except BaseException as error:
            (<Engine>engine).interruption = error
            atom_store(&(<Engine>engine).cancelled, 1)


cdef void while_waiting(void* task) noexcept nogil:
    if coarse_time() > (<Task>task).engine.next_poll:
        check_signals(<void*>(<Task>task).engine)


cdef class Engine:
    """Owns the threads, with an MjData and a copy of the shared model for each. One caller at a time."""

    def __cinit__(self, shared_model, Py_ssize_t nbatch, int nlane, tuple cpu_ids):
        m = self.shared_model = shared_model
        nstate = mujoco.mj_stateSize(m, mj.STATE_FULLPHYSICS)
        self.n = Sizes(
            m.nq, m.nv, m.nu, m.nbody, m.ngeom, m.nsite, m.neq, m.nmocap, m.nuserdata, m.nsensordata, nstate,
            m.nflex or m.nplugin,
        )
        self.nbatch = nbatch
        self.status = np.zeros(nbatch, np.uint8)
        self.flags = <unsigned char*>address(self.status)
        self.own_models = {}
        self.scratch_models, self.datas = [None] * nlane, [None] * nlane
        self.lanes = <Lane*>calloc(nlane, sizeof(Lane))
        if self.lanes == NULL:
            raise MemoryError
        self.nlane = nlane
        for index in range(nlane):
            self.open_lane(index)
        self.lanes[0].is_caller = cpu_ids is None
        self.team = Team(nlane, cpu_ids)

    def __dealloc__(self):
        free(self.lanes)
        free(self.own)

    cdef int open_lane(self, int index) except -1:
        cdef Lane* lane = &self.lanes[index]
        model = self.scratch_models[index] = copy.copy(self.shared_model)
        data = self.datas[index] = mujoco.MjData(model)
        point_at_model(&lane.scratch, model)
        point_at_data(&lane.d, data)
        lane.n = self.n
        lane.header = <uint64_t*>lane.scratch.raw
        lane.buffer = <uint64_t*>address(model.qpos0)
        lane.muted_flags = NULL
        lane.warned = False
        lane.reported_rank = INT64_MAX
        return 0

    def close(self):
        self.team.stop()

    def use_own_model(self, Py_ssize_t env, model):
        """From now on `env` runs on `model` itself, and the overlay no longer applies to it."""
        if self.own == NULL:
            self.own = <Model*>calloc(self.nbatch, sizeof(Model))
            if self.own == NULL:
                raise MemoryError
        self.own_models[env] = model
        point_at_model(&self.own[env], model)

    def use_overlay(self, words, values):
        """Before an env runs on the shared model, write `values[env]` over that model's `words`."""
        self.overlay = (words, values)
        self.words = <int64_t*>address(words)
        self.values = <uint64_t*>address(values)
        self.nword = len(words)

    def clear_status(self):
        cdef int index
        if self.flagged:
            memset(self.flags, 0, self.nbatch)
            self.flagged = self.failed = 0
            for index in range(self.nlane):
                self.lanes[index].reported_rank = INT64_MAX

    def first_message(self):
        """MuJoCo's words for the first env that failed or, if none did, the first that was flagged."""
        cdef int index, first = 0
        for index in range(self.nlane):
            if self.lanes[index].reported_rank < self.lanes[first].reported_rank:
                first = index
        return self.lanes[first].reported.decode(errors="replace")

    cdef int run(self, Task task, Py_ssize_t nrow, Py_ssize_t chunk) except -1:
        cdef int index
        if self.team.lost_to_fork():
            for index in range(self.nlane):  # the fork may have caught another thread in the middle of a step
                self.open_lane(index)
            self.team.start()
        task.engine = self
        self.cancelled = 0
        self.next_poll = coarse_time() + POLL_NS
        mute_profiler()
        # The task's creator holds every array that it points to; the rows that threads write to are disjoint.
        with nogil:
            self.team.run(run_chunk, while_waiting, <void*>task, nrow, chunk)
        unmute_profiler()
        if PyErr_Occurred():  # left by a Python mjcb_* callback that raised on this thread
            return -1
        if self.cancelled:
            interruption, self.interruption = self.interruption, None
            raise interruption
        return 0

    cdef void select(self, Lane* lane, Py_ssize_t env) noexcept nogil:
        cdef Py_ssize_t i
        cdef uint64_t* values = self.values + env * self.nword
        lane.env = env
        if self.own != NULL and self.own[env].raw != NULL:
            lane.m = &self.own[env]
            if lane.m.enableflags[0] & mj.ENBL_SLEEP:
                mj.error("sleeping was enabled in this env's model, and the pool does not support it")
        else:
            lane.m = &lane.scratch
            for i in range(self.nword):
                word_at(lane.header, lane.buffer, self.words[i])[0] = values[i]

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
