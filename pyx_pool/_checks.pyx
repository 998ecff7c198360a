"""Quick answers to "is this array fine?". On a short array NumPy takes longer over them than the call that asks."""

from libc.math cimport isfinite
from libc.stdint cimport int64_t

from pyx_pool._binding cimport address

import numpy as np

cdef object INT64 = np.dtype(np.int64)


def all_finite(values, bint signed_values):
    """And, unless they may be signed, not negative. `values` is a C-contiguous float64 array."""
    cdef double* value = <double*>address(values)
    cdef Py_ssize_t i
    for i in range(<Py_ssize_t>values.size):
        if not isfinite(value[i]) or (value[i] < 0 and not signed_values):
            return False
    return True


def are_ids(array, int64_t count):
    """Whether a new `array` is flat, of int64 and in [0, count)."""
    if array.dtype is not INT64 or array.ndim > 1:
        return False
    cdef int64_t* ids = <int64_t*>address(array)
    cdef Py_ssize_t i
    for i in range(<Py_ssize_t>array.size):
        if not 0 <= ids[i] < count:
            return False
    return True
