"""Reads and writes the entries of fields in some envs' models, on the calling thread.

`places` has one `fields.Places` for all of `envs`, or one for each. `rows` picks some of a field's rows, or is None.
"""

from libc.math cimport NAN
from libc.stdint cimport int64_t

from pyx_pool._binding cimport address
from pyx_pool._engine cimport Engine
from pyx_pool._lanes cimport Lane

import numpy as np

from pyx_pool.status import raise_engine_errors

cdef enum:
    _UNKNOWN = -2

NOWHERE = -1  # in place of both words of a value, it reads as 0
UNKNOWN = _UNKNOWN  # and with this, as NaN

cdef object empty = np.empty


cdef inline double get(double* model, int64_t* words) noexcept:
    if words[0] >= 0:
        return model[words[0]]
    return -model[words[1]] if words[1] >= 0 else NAN if words[1] == _UNKNOWN else 0


cdef inline void put(double* model, int64_t* words, double value) noexcept:
    if words[0] >= 0:
        model[words[0]] = value
    if words[1] >= 0:
        model[words[1]] = -value


cdef int transfer(Engine engine, envs, list places, rows, values, bint writing) except -1:
    cdef int64_t* env_ids = <int64_t*>address(envs)
    cdef int64_t* picked = <int64_t*>address(rows)
    cdef double* value = <double*>address(values)
    cdef Py_ssize_t i, row, column, count, width
    cdef int64_t* table = NULL
    cdef int64_t* words
    cdef Lane* lane = engine.idle_lane()
    count, width, _ = places[0].words.shape
    if rows is not None:
        count = rows.size
    for i in range(len(envs)):
        if i < len(places):
            table = <int64_t*>address(places[i].words)
        engine.select(lane, env_ids[i])
        for row in range(count):
            for column in range(width):
                words = table + 2 * (width * (picked[row] if rows is not None else row) + column)
                if writing:
                    put(<double*>lane.m.raw, words, value[0])
                else:
                    value[0] = get(<double*>lane.m.raw, words)
                value += 1
        if writing:
            engine.keep_edits(lane)
    return 0


cpdef read(Engine engine, envs, list places, rows):
    """A `(len(envs), count, width)` copy."""
    count, width, _ = places[0].words.shape
    values = empty((len(envs), count if rows is None else rows.size, width))
    transfer(engine, envs, places, rows, values, False)
    return values


def write(Engine engine, overlay, envs, list changes, rows, chunk):
    """Make each (field, places, values) change to distinct `envs`: all of them or, if MuJoCo objects, none.

    The overlay must hold these words already, for the envs that run on the shared model.
    """
    cdef bint needs_constants = False, moves_frames = False
    for field, _, _ in changes:
        needs_constants |= <bint>field.needs_constants
        moves_frames |= <bint>field.moves_frames
    undo = [(places, read(engine, envs, places, rows)) for _, places, _ in changes] if needs_constants else None
    for _, places, values in changes:
        transfer(engine, envs, places, rows, values, True)
    if not needs_constants:
        return
    try:
        engine.clear_status()
        overlay.set_constants(envs, moves_frames, chunk)
        if engine.failed:
            raise_engine_errors(engine)
    except BaseException:
        for places, values in undo:
            transfer(engine, envs, places, rows, values, True)
        overlay.set_constants(envs, moves_frames, chunk)
        raise
