from libc.stdint cimport int64_t

from pyx_pool._chain cimport Chain
from pyx_pool._lanes cimport Lane, Model, Sizes
from pyx_pool._sensing cimport Shortcuts
from pyx_pool._team cimport Team

cdef class Engine:
    cdef readonly Team team
    cdef Lane* lanes
    cdef int nlane
    cdef Sizes n
    cdef readonly Py_ssize_t nbatch
    cdef Shortcuts shortcuts
    cdef Chain chain
    cdef int* no_geoms  # a zero for each body
    cdef list lane_objects  # what each lane points into
    cdef object template, shared_model, pruning

    cdef Model* own  # per env, or NULL; `raw` is NULL for the envs that use the shared model
    cdef dict own_models
    cdef tuple overlay
    cdef int64_t* runs  # (first word, count) rows
    cdef Py_ssize_t nrun, nword
    cdef int64_t* values

    cdef readonly object status
    cdef unsigned char* flags
    cdef readonly int64_t flagged
    cdef int64_t failed, cancelled, next_poll
    cdef object interruption

    cdef int open_lane(self, int index) except -1
    cdef Lane* idle_lane(self) except NULL
    cdef int run(self, Task task, Py_ssize_t nrow, Py_ssize_t chunk) except -1
    cdef void select(self, Lane* lane, Py_ssize_t env) noexcept nogil
    cdef void keep_edits(self, Lane* lane) noexcept nogil
    cdef void flag(self, Lane* lane, int flags) noexcept nogil
    cdef bint should_stop(self, Lane* lane) noexcept nogil

cdef class Task:
    cdef Engine engine
    cdef int64_t* env_ids  # the env of each row, or NULL for every env in order

    cdef void run(self, Lane* lane, Py_ssize_t row) noexcept nogil
    cdef void recover(self, Lane* lane) noexcept nogil
