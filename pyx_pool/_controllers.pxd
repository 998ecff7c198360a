from libc.stdint cimport int64_t

from pyx_pool._lanes cimport Lane

cdef class Controller:
    cdef readonly bint reads_state, reads_sensors

    # Fill `control` for the lane's env. `state` is current if `reads_state`; the lane's MjData always is.
    cdef void compute(
        self, Lane* lane, int step, const double* state, const double* sensordata, double* control
    ) noexcept nogil
