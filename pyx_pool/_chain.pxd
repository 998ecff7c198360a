from libc.stdint cimport uint64_t

from pyx_pool._lanes cimport Model

cdef class Chain:
    cdef Py_ssize_t nstate, nsensordata
    cdef tuple arrays
    cdef double* endings  # per env: a state and its sensor data
    cdef unsigned char* known
    cdef uint64_t* fingerprints

    cdef void remember(self, Py_ssize_t env, const double* state, const double* sensordata) noexcept nogil
    cdef void forget(self, Py_ssize_t env) noexcept nogil
    cdef bint recall(self, Py_ssize_t env, Model* m, const double* state, double* sensordata) noexcept nogil
    cdef bint was_edited(self, Py_ssize_t env, Model* m) noexcept nogil
