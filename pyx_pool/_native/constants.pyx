"""Runs mj_setConst for randomized envs, and finds out which words of the model it changes."""

from libc.stdint cimport int64_t
from libc.string cimport memcmp, memcpy

from pyx_pool._native.arguments cimport address
from pyx_pool._native.binding cimport mj
from pyx_pool._native.dispatch cimport Dispatcher, Kernel
from pyx_pool._native.frames cimport follow_geometry
from pyx_pool._native.lanes cimport Lane, clear_inputs, has_caches
from pyx_pool._native.platform cimport atom_or, atom_store

import mujoco
import numpy as np

from pyx_pool._native.layout import MESH_WORDS

# mj_setConst goes through every vertex and polygon to find two sizes that no field changes. So it is shown no vertex or
# polygon, and all four sizes are put back afterwards.
cdef int64_t[4] mesh_sizes
cdef int nmesh_size = len(MESH_WORDS)
if MESH_WORDS:
    mesh_sizes = MESH_WORDS
cdef bint FOLLOWS_GEOMETRY = "geom_size" in getattr(mujoco.MjModel, "_setconst_inputs", ())


cdef class SetConst(Kernel):
    """`spans` has (first word, count) rows, which cover every word of the shared model that mj_setConst may write."""

    cdef tuple arrays  # keeps the pointers below valid
    cdef int64_t* shared  # which nothing writes to
    cdef bint reshaped
    cdef int64_t* spans
    cdef Py_ssize_t nspan
    cdef unsigned char* missed  # one for each word of the spans
    cdef int64_t any_missed

    def __cinit__(self, Dispatcher dispatcher, spans):
        self.dispatcher, self.arrays = dispatcher, (spans, np.zeros(spans[:, 1].sum(), bool))
        self.spans, self.nspan = <int64_t*>address(spans), len(spans)
        self.missed = <unsigned char*>address(self.arrays[1])
        self.shared = <int64_t*><size_t>dispatcher.shared_model._address

    def __call__(self, env_ids, bint reshaped, Py_ssize_t chunk):
        """Return a mask over the spans' words, of those that changed but are not in the overlay; or None if none."""
        self.env_ids, self.reshaped = <int64_t*>address(env_ids), reshaped
        if self.any_missed:
            self.any_missed = self.arrays[1][:] = 0
        self.dispatcher.run(self, len(env_ids), chunk)
        return self.arrays[1] if self.any_missed else None

    cdef void run(self, Lane* lane, Py_ssize_t row) noexcept nogil:
        cdef int i
        if has_caches(lane):
            mj.resetData(lane.m.raw, lane.d.raw)
        clear_inputs(lane)
        memcpy(lane.d.qpos, lane.m.qpos0, 8 * lane.n.nq)
        if self.reshaped and not FOLLOWS_GEOMETRY:
            follow_geometry(lane)
        if lane.m == &lane.scratch:
            for i in range(nmesh_size):
                (<int64_t*>lane.m.raw)[mesh_sizes[i]] = 0
        mj.setConst(lane.m.raw, lane.d.raw)
        self.dispatcher.keep_edits(lane)
        self.recover(lane)

    cdef void recover(self, Lane* lane) noexcept nogil:
        """Make the lane's model equal to the shared one again, noting changes that the overlay has no place for."""
        cdef int64_t* ours = <int64_t*>lane.scratch.raw
        cdef int64_t* runs = self.dispatcher.runs
        cdef unsigned char* missed = self.missed
        cdef Py_ssize_t i, word, first, count
        if lane.m != &lane.scratch:
            return
        for i in range(nmesh_size):
            ours[mesh_sizes[i]] = self.shared[mesh_sizes[i]]
        for i in range(self.dispatcher.nrun):
            memcpy(ours + runs[2 * i], self.shared + runs[2 * i], 8 * runs[2 * i + 1])
        for i in range(self.nspan):
            first, count = self.spans[2 * i], self.spans[2 * i + 1]
            if memcmp(ours + first, self.shared + first, 8 * count):
                atom_store(&self.any_missed, 1)
                for word in range(first, first + count):
                    if ours[word] != self.shared[word]:
                        ours[word] = self.shared[word]
                        atom_or(&missed[word - first], 1)
            missed += count
