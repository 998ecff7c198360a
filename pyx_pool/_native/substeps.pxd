from libc.stdint cimport int64_t

from pyx_pool._native.controllers cimport Controller
from pyx_pool._native.dispatch cimport Kernel
from pyx_pool._native.lanes cimport Lane
from pyx_pool._native.outputs cimport Capture

cdef class Substeps(Kernel):
    cdef Controller controller
    cdef Capture outputs, trajectory
    cdef int nstep, first, stop  # a run takes the substeps from `first` to `stop`, of the call's `nstep`
    cdef int spec, mode
    cdef int each_wants, last_wants  # what is read after every substep, and after an env's last
    cdef Py_ssize_t ncontrol, nbounded  # the first `nbounded` values of a control may not be huge
    cdef bint carry, watches_solver
    cdef int64_t capped  # whether some env's solver has fewer iterations than MuJoCo's default
    # Each has a row for every env of the call. All but the states may be NULL.
    cdef double* state_in
    cdef double* state_out
    cdef double* sensors_in
    cdef double* sensors_out
    cdef double* warmstart_in
    cdef double* warmstart_out
    cdef double* controls_out
    cdef double* leftovers  # between runs, the user inputs and sensors that callbacks and plugins may write and read

    cdef bint load(self, Lane* lane, Py_ssize_t row) noexcept nogil
    cdef int apply(self, Lane* lane, int step, const double* control) noexcept nogil
    cdef void record(self, Lane* lane, Py_ssize_t row, int step, bint last) noexcept nogil
    cdef void pause(self, Lane* lane, Py_ssize_t row) noexcept nogil
    cdef void repeat(self, Lane* lane, Py_ssize_t row) noexcept nogil
