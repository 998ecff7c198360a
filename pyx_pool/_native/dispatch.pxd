from libc.stdint cimport int64_t

from pyx_pool._native.lanes cimport Lane, ModelArrays, Sizes
from pyx_pool._native.team cimport Team

cdef class Dispatcher:
    cdef readonly Team team
    cdef Lane* lanes
    cdef int nlane
    cdef Sizes n
    cdef readonly Py_ssize_t nbatch
    cdef object endings_array
    cdef double* endings  # see chain.pxd
    cdef dict selections  # the outputs that calls have asked for, by their names
    cdef int* no_geoms  # a zero for each body
    cdef readonly list lane_objects  # what each lane points into: its model, data, view and scratch
    cdef object template, shared_model, pruning

    cdef ModelArrays* own  # per env, or NULL; `raw` is NULL for the envs that use the shared model
    cdef dict own_models
    cdef tuple overlay
    cdef int64_t* runs  # (first word, count) rows
    cdef Py_ssize_t nrun, nword
    cdef int64_t* values

    cdef readonly object status
    cdef unsigned char* flags
    cdef unsigned char* stopped  # per env: whether a failure has ended its part in this call
    cdef int64_t flagged, failed, cancelled, next_poll
    cdef object interruption, on_unstable
    cdef bint told_of_warmstart

    cdef int open_lane(self, int index) except -1
    cdef Lane* idle_lane(self) except NULL
    cdef void clear_status(self) noexcept
    cdef str first_message(self)
    cdef int report(self, bint stepped) except -1
    cdef void interrupt(self, object error) noexcept
    cdef int run(self, Kernel kernel, Py_ssize_t nrow, Py_ssize_t chunk) except -1
    cdef void select(self, Lane* lane, Py_ssize_t env) noexcept nogil
    cdef void keep_edits(self, Lane* lane) noexcept nogil
    cdef void flag(self, Lane* lane, int flags) noexcept nogil
    cdef bint should_stop(self, Lane* lane) noexcept nogil

cdef class Kernel:
    cdef Dispatcher dispatcher
    cdef int64_t* env_ids  # the env of each row, or NULL for every env in order
    cdef bint callbacks  # an mjcb_* is installed; it may read anything

    cdef void run(self, Lane* lane, Py_ssize_t row) noexcept nogil
    cdef void recover(self, Lane* lane) noexcept nogil
