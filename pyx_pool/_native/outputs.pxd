from libc.stdint cimport int64_t

from pyx_pool._native.dispatch cimport Dispatcher
from pyx_pool._native.lanes cimport Lane

cdef class Selection:
    cdef int wants
    cdef Py_ssize_t count
    cdef dict blanks  # each array as a new MjData has it
    cdef object table
    cdef int64_t* sizes  # in bytes
    cdef int64_t* blank_addresses
    cdef int64_t* addresses  # (nlane, count)

cdef class Capture:
    cdef Selection selection
    cdef int wants
    cdef dict arrays
    cdef char** targets

    cdef void clear(self, Lane* lane) noexcept nogil
    cdef void copy(self, Lane* lane, Py_ssize_t first, Py_ssize_t stop) noexcept nogil

cdef Capture capture(Dispatcher dispatcher, str argument, object names, Py_ssize_t nrow, Py_ssize_t nstep)
