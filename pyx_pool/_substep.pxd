from pyx_pool._engine cimport Task
from pyx_pool._lanes cimport Lane
from pyx_pool._sensing cimport Shortcuts

cdef class Stepping(Task):
    cdef Shortcuts shortcuts
    cdef int nstep, control_spec, refresh
    cdef Py_ssize_t ncontrol, chunk
    cdef bint return_sensor, carry
    cdef public bint recalled  # whether this call has already looked for edits to the models that the user holds
    cdef object warmstart_array
    cdef readonly object applied_controls  # (nbatch, nstep, ncontrol), or None
    cdef readonly object last_warmstart  # (nbatch, nv), or None
    cdef double* applied
    cdef double* warmstart_in
    cdef double* warmstart_out
    cdef double* state_in
    cdef double* state_out
    cdef double* sensors_out  # NULL if the caller does not read them

    cdef int keep_warmstart(self) except -1
    cdef tuple dispatch(self, state, bint with_sensors)
    cdef void load(self, Lane* lane) noexcept nogil
    cdef void apply(self, Lane* lane, int step, const double* control) noexcept nogil
    cdef bint splits(self, Lane* lane) noexcept nogil
    cdef void advance(self, Lane* lane, bint sensors_read, bint begun) noexcept nogil
    cdef void sense(self, Lane* lane) noexcept nogil
    cdef void store(self, Lane* lane, bint sensors_read, bint last) noexcept nogil
