"""Argument checks. The kernels trust every shape and id, so nothing reaches them except through here.

They are compiled because in Python they took longer than a step of one small env.
"""

from libc.math cimport isinf, isnan
from libc.stdint cimport INT32_MAX, int64_t

import numpy as np

cdef enum:  # NumPy's array flags
    C_CONTIGUOUS = 0x1
    ALIGNED = 0x100
    WRITEABLE = 0x400

cdef object ndarray = np.ndarray, empty = np.empty, as_array = np.asarray, new_array = np.array
cdef object FLOAT64 = np.dtype(np.float64), INT64 = np.dtype(np.int64)


cdef inline bint is_plain(object value, object dtype) noexcept:
    return (
        type(value) is ndarray and head(value).dtype == <void*>dtype
        and head(value).flags & (C_CONTIGUOUS | ALIGNED) == C_CONTIGUOUS | ALIGNED
    )


cdef bint is_table(object value, Py_ssize_t nrow, Py_ssize_t width) noexcept:
    cdef ArrayHead* array = head(value)
    return is_plain(value, FLOAT64) and array.ndim == 2 and array.shape[0] == nrow and array.shape[1] == width


cdef void freeze(object array) noexcept:
    head(array).flags &= ~WRITEABLE


cdef object new_table(Py_ssize_t nrow, Py_ssize_t width):
    return empty((nrow, width))


def floats(name, value, *shapes):
    """Return `value` as a C-contiguous float64 array of one of `shapes`. It is copied only if it is not one already."""
    array = value if is_plain(value, FLOAT64) else as_array(value, FLOAT64, "C")
    if array.shape not in shapes:
        expected = " or ".join(map(str, dict.fromkeys(shapes)))
        raise ValueError(f"{name} must have shape {expected}, got {array.shape}")
    return array if head(array).flags & ALIGNED else array.copy()


cdef object table(str name, object value, Py_ssize_t nrow, Py_ssize_t width):
    return value if is_table(value, nrow, width) else floats(name, value, (nrow, width))


cdef object optional_table(str name, object value, Py_ssize_t nrow, Py_ssize_t width):
    return None if value is None else table(name, value, nrow, width)


def check_range(name, array, double minimum, bint may_be_infinite):
    """Refuse a NaN, an infinity or a value below `minimum` in an array from `floats`."""
    cdef double* values = <double*>address(array)
    cdef Py_ssize_t i
    for i in range(<Py_ssize_t>array.size):
        if isnan(values[i]) or (isinf(values[i]) and not may_be_infinite):
            raise ValueError(f"{name} must be {'a number' if may_be_infinite else 'finite'}, got {values[i]}")
        if values[i] < minimum:
            raise ValueError(f"{name} must be >= {minimum:g}, got {values[i]}")


cpdef object integer(str name, object value, long minimum):
    if type(value) is not int:
        if not isinstance(value, (int, np.integer)) or isinstance(value, bool):
            raise TypeError(f"{name} must be an integer, got {value!r}")
        value = int(value)
    if not minimum <= value <= INT32_MAX:
        raise ValueError(f"{name} must be {f'>= {minimum}' if value < minimum else f'<= {INT32_MAX}'}, got {value}")
    return value


cdef Py_ssize_t chunk_of(object chunk_size) except -1:
    """The threads take 0 for "choose for me"."""
    return 0 if chunk_size is None else integer("chunk_size", chunk_size, 1)


cpdef object ids(str name, object value, Py_ssize_t count):
    """Return one id or a flat sequence of them, each below `count`, as a new int64 array of the same shape."""
    cdef Py_ssize_t i
    array = new_array(value)
    if not is_plain(array, INT64):
        if array.size and array.dtype.kind not in "iu":
            hint = "; for a mask, pass np.flatnonzero(mask)" if array.dtype.kind == "b" else ""
            raise TypeError(f"{name} must be of an integer type, got {array.dtype}{hint}")
        array = array.astype(INT64)
    if head(array).ndim > 1:
        raise ValueError(f"{name} must be one id or a flat sequence, got shape {array.shape}")
    cdef int64_t* values = <int64_t*>address(array)
    for i in range(head(array).shape[0] if head(array).ndim else 1):
        if not 0 <= values[i] < count:
            raise ValueError(f"{name} must be in [0, {count}), got {values[i]}")
    return array


def one_id(str name, value, Py_ssize_t count):
    if type(value) is int and 0 <= value < count:
        return value
    return int(ids(name, integer(name, value, -INT32_MAX), count))


cpdef object env_rows(object env_ids, Py_ssize_t nbatch, str why_unique):
    """Return the env of each row of a call, as a flat array. With `why_unique`, none may be named twice."""
    envs = ids("env_ids", env_ids, nbatch)
    if head(envs).ndim == 0:
        return envs.reshape(1)
    if why_unique is not None and len(envs) > 1 and len(set(envs.tolist())) != len(envs):
        raise ValueError(f"env_ids must be unique {why_unique}")
    return envs


cpdef object choice(str name, object value, dict choices):
    try:
        return choices[value]
    except (KeyError, TypeError):  # an array is unhashable
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}") from None


cdef int check_callback_result(object control, Py_ssize_t nrow, Py_ssize_t width) except -1:
    """Refuse, where converting would hide a copy in every substep."""
    if is_table(control, nrow, width):
        return 0
    if not isinstance(control, ndarray):
        raise ValueError(f"control_callback must return a numpy.ndarray, got {type(control).__name__}")
    if control.dtype != FLOAT64:
        raise ValueError(f"control_callback must return float64, got {control.dtype}")
    if control.shape != (nrow, width):
        raise ValueError(f"control_callback must return shape {(nrow, width)}, got {control.shape}")
    if not (control.flags.c_contiguous and control.flags.aligned):
        raise ValueError("control_callback must return an aligned, C-contiguous array; copy it with order='C'")
    return 0


def address_of(array):
    if not isinstance(array, ndarray):
        raise TypeError(f"expected an ndarray, got {type(array).__name__}")
    return <size_t>address(array)


cdef void check_array_head() except *:
    probe = empty((2, 3))
    if address_of(probe) == probe.ctypes.data and head(probe).flags == probe.flags.num and is_table(probe, 2, 3):
        return
    raise ImportError(f"pyx_pool cannot use NumPy {np.__version__}: its arrays have an unknown layout")


check_array_head()
