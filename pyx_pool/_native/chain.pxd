# What each env's last step ended with, for the controller of the next: its clock, how far off that may be, its sensors.
#
# An env goes on if its clock does. As with one MjData, writing to its positions, velocities or model does not change
# the sensors that it has, so they cannot jump. A row from another time is a new start.

from libc.math cimport NAN, fabs
from libc.string cimport memcpy

from pyx_pool._native.binding cimport at
from pyx_pool._native.lanes cimport Lane, Sizes

cdef enum:
    SENSORS_AT = 2

cdef inline double* ending_of(double* endings, Sizes* n, Py_ssize_t env) noexcept nogil:
    return endings + env * (SENSORS_AT + n.nsensordata)

cdef inline double* sensors_of(double* ending) noexcept nogil:
    return ending + SENSORS_AT

cdef inline void remember(double* ending, Lane* lane, double time) noexcept nogil:
    ending[0] = time
    ending[1] = (<double*>lane.m.raw)[at.timestep] / 2 + 1e-7 * fabs(time)  # float32 rounds a late time by more
    memcpy(sensors_of(ending), lane.d.sensordata, 8 * lane.n.nsensordata)

cdef inline void forget(double* ending) noexcept nogil:
    ending[0] = NAN

cdef inline bint goes_on(const double* ending, double time) noexcept nogil:
    return fabs(time - ending[0]) < ending[1]
