"""Reads and writes the entries of fields in some envs' models, on the calling thread.

`places` has one `Places` for all of `envs`, or one for each. `rows` picks some of a field's rows, or is None.
"""

from libc.math cimport NAN
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from pyx_pool._native.arguments cimport address
from pyx_pool._native.dispatch cimport Dispatcher
from pyx_pool._native.lanes cimport Lane

import numpy as np

cdef enum:
    _UNKNOWN = -2

NOWHERE = -1  # in place of both words of a gain, it reads as 0
UNKNOWN = _UNKNOWN  # and with this, as NaN

cdef object empty = np.empty


cdef class Places:
    """Where one model keeps a field: in an array like `template` that begins `start` bytes into the model.

    A gain is not an array of the model's. For it, `words` has the two words that hold each value and its negative.
    `refused` marks the rows that cannot change, and `warned` those whose change will not do what its name says.
    """

    cdef readonly Py_ssize_t start, count, width, row_bytes
    cdef readonly object shape, dtype, words, refused, warned

    def __init__(self, template, Py_ssize_t count, Py_ssize_t start=0, words=None, refused=None, warned=None):
        self.shape, self.dtype, self.count, self.start, self.words = template.shape, template.dtype, count, start, words
        self.width = template.size // count if count else np.prod(template.shape[1:], dtype=int)
        self.row_bytes = self.width * template.itemsize
        self.refused = refused if np.any(refused) else None
        self.warned = warned if np.any(warned) else None

    cdef void transfer(self, char* model, Py_ssize_t first, Py_ssize_t count, char* values, bint writing) noexcept:
        cdef char* stored = model + self.start + first * self.row_bytes
        cdef int64_t* words = <int64_t*>address(self.words)
        cdef Py_ssize_t i
        if words == NULL:
            memcpy(stored if writing else values, values if writing else stored, count * self.row_bytes)
            return
        for i in range(count):
            if writing:
                put_gain(<double*>model, words + 2 * (first + i), (<double*>values)[i])
            else:
                (<double*>values)[i] = get_gain(<double*>model, words + 2 * (first + i))


cdef inline double get_gain(double* model, int64_t* words) noexcept:
    if words[0] >= 0:
        return model[words[0]]
    return -model[words[1]] if words[1] >= 0 else NAN if words[1] == _UNKNOWN else 0


cdef inline void put_gain(double* model, int64_t* words, double value) noexcept:
    if words[0] >= 0:
        model[words[0]] = value
    if words[1] >= 0:
        model[words[1]] = -value


cdef int transfer(Dispatcher dispatcher, envs, list places, rows, values, bint writing) except -1:
    cdef int64_t* env_ids = <int64_t*>address(envs)
    cdef int64_t* picked = <int64_t*>address(rows)
    cdef char* value = <char*>address(values)
    cdef Places field = places[0]
    cdef Py_ssize_t i, row, count = field.count if rows is None else rows.size
    cdef Lane* lane = dispatcher.idle_lane()
    for i in range(len(envs)):
        if i < len(places):
            field = places[i]
        dispatcher.select(lane, env_ids[i])
        if rows is None:
            field.transfer(<char*>lane.m.raw, 0, count, value, writing)
        else:
            for row in range(count):
                field.transfer(<char*>lane.m.raw, picked[row], 1, value + row * field.row_bytes, writing)
        value += count * field.row_bytes
        if writing:
            dispatcher.keep_edits(lane)
    return 0


cpdef read_entries(Dispatcher dispatcher, envs, list places, rows):
    """Return a `(len(envs), count, width)` copy."""
    cdef Places field = places[0]
    values = empty((len(envs), field.count if rows is None else rows.size, field.width), field.dtype)
    transfer(dispatcher, envs, places, rows, values, False)
    return values


def write_entries(Dispatcher dispatcher, overlay, envs, list changes, rows, chunk):
    """Make each (field, places, values) change to distinct `envs`: all of them or, if MuJoCo objects, none.

    The overlay must hold these words already, for the envs that run on the shared model.
    """
    cdef bint needs_constants = False, reshapes = False
    for field, _, _ in changes:
        needs_constants |= <bint>field.needs_constants
        reshapes |= <bint>field.reshapes
    if needs_constants:
        undo = [(places, read_entries(dispatcher, envs, places, rows)) for _, places, _ in changes]
    for _, places, values in changes:
        transfer(dispatcher, envs, places, rows, values, True)
    if not needs_constants:
        return
    try:
        dispatcher.clear_status()
        overlay.set_constants(envs, reshapes, chunk)
        if dispatcher.failed:
            dispatcher.report(False)
    except BaseException:
        for places, values in undo:
            transfer(dispatcher, envs, places, rows, values, True)
        overlay.set_constants(envs, reshapes, chunk)
        raise
