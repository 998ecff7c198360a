from libc.stdint cimport int64_t, uint64_t

from pyx_pool._lanes cimport Lane, Model, Sizes
from pyx_pool._team cimport Team

cdef class Engine:
    cdef readonly Team team
    cdef Lane* lanes
    cdef int nlane
    cdef Sizes n
    cdef readonly Py_ssize_t nbatch
    cdef list scratch_models, datas
    cdef object shared_model

    cdef Model* own  # per env, or NULL; `raw` is NULL for the envs that use the shared model
    cdef dict own_models
    cdef tuple overlay
    cdef Py_ssize_t nword
    cdef int64_t* words
    cdef uint64_t* values

    cdef readonly object status
    cdef unsigned char* flags
    cdef readonly int64_t flagged
    cdef int64_t failed, cancelled, next_poll
    cdef object interruption

    cdef int open_lane(self, int index) except -1
    cdef int run(self, Task task, Py_ssize_t nrow, Py_ssize_t chunk) except -1
    cdef void select(self, Lane* lane, Py_ssize_t env) noexcept nogil
    cdef void flag(self, Lane* lane, int flags) noexcept nogil
    cdef bint should_stop(self, Lane* lane) noexcept nogil

cdef class Task:
    cdef Engine engine
    cdef int64_t* env_ids  # the env of each row, or NULL for every env in order

    cdef void run(self, Lane* lane, Py_ssize_t row) noexcept nogil
    cdef void recover(self, Lane* lane) noexcept nogil
