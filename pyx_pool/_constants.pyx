"""Runs mj_setConst for randomized envs, and finds out which words of the model it changes."""

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcmp

from pyx_pool._binding cimport address, mj
from pyx_pool._engine cimport Engine, Task
from pyx_pool._frames cimport follow_inertial_frames
from pyx_pool._lanes cimport Lane, word_at
from pyx_pool._platform cimport atom_or

import numpy as np


cdef class SetConst(Task):
    cdef uint64_t* header  # of the shared model, which nothing writes to
    cdef uint64_t* buffer
    cdef bint frames_moved
    cdef int64_t* spans
    cdef Py_ssize_t nspan
    cdef unsigned char* missed  # one for each word of the spans

    cdef void run(self, Lane* lane, Py_ssize_t row) noexcept nogil:
        cdef Py_ssize_t i, nword = self.engine.nword
        mj.resetData(lane.m.raw, lane.d.raw)
        if self.frames_moved:
            follow_inertial_frames(lane)
        mj.setConst(lane.m.raw, lane.d.raw)
        if lane.m == &lane.scratch:
            for i in range(nword):
                self.engine.values[lane.env * nword + i] = word_at(lane.header, lane.buffer, self.engine.words[i])[0]
            self.recover(lane)

    cdef void recover(self, Lane* lane) noexcept nogil:
        """Make the lane's model equal to the shared one again, noting changes that the overlay has no place for."""
        cdef unsigned char* missed = self.missed
        cdef uint64_t* ours
        cdef uint64_t* shared
        cdef Py_ssize_t i, span, count
        cdef int64_t word
        for i in range(self.engine.nword):
            word = self.engine.words[i]
            word_at(lane.header, lane.buffer, word)[0] = word_at(self.header, self.buffer, word)[0]
        for span in range(self.nspan):
            word, count = self.spans[2 * span], self.spans[2 * span + 1]
            ours, shared = word_at(lane.header, lane.buffer, word), word_at(self.header, self.buffer, word)
            if memcmp(ours, shared, 8 * count):
                for i in range(count):
                    if ours[i] != shared[i]:
                        ours[i] = shared[i]
                        atom_or(&missed[i], 1)
            missed += count


def set_constants(Engine engine, env_ids, spans, bint frames_moved, Py_ssize_t chunk):
    """Return a mask over the words of `spans`, (first word, count) rows, that changed but are not in the overlay."""
    cdef SetConst task = SetConst()
    missed = np.zeros(spans[:, 1].sum(), bool)
    task.env_ids = <int64_t*>address(env_ids)
    task.header = <uint64_t*><size_t>engine.shared_model._address
    task.buffer = <uint64_t*>address(engine.shared_model.qpos0)
    task.spans, task.nspan = <int64_t*>address(spans), len(spans)
    task.frames_moved = frames_moved
    task.missed = <unsigned char*>address(missed)
    engine.run(task, len(env_ids), chunk)
    return missed
