from libc.stdint cimport int64_t

from pyx_pool._native.dispatch cimport Dispatcher, Kernel
from pyx_pool._native.lanes cimport Lane

cdef class Controller:
    cdef bint reads_sensors

    cdef int drive(self, Dispatcher dispatcher, Kernel kernel, Py_ssize_t nrow, Py_ssize_t chunk) except -1
    cdef bint accepts(self, Lane* lane) noexcept nogil
    cdef const double* compute(self, Lane* lane, int step, const double* state, const double* sensors) noexcept nogil

cdef class GivenControls(Controller):
    cdef object array
    cdef double* values
    cdef Py_ssize_t row_stride, step_stride

    cdef void use(self, object array) noexcept

cdef Controller native_controller(object callback, Py_ssize_t nrow, int spec, Py_ssize_t ncontrol)
