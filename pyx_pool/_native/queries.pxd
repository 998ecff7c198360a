from libc.stdint cimport int64_t

from pyx_pool._native.dispatch cimport Dispatcher, Kernel
from pyx_pool._native.lanes cimport Lane

cdef class Query(Kernel):
    cdef double* state
    cdef double* warmstart

    cdef void load(self, Lane* lane, Py_ssize_t row) noexcept nogil
    cdef int answer(self, Dispatcher dispatcher, object state, Py_ssize_t chunk) except -1

cdef object first_sensors(Dispatcher dispatcher, int64_t* env_ids, object state, Py_ssize_t chunk)
