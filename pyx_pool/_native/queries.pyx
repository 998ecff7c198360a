"""What can be read off a state without stepping it: sensors, outputs and Jacobians.

Each function holds its arrays until the threads finish.
"""

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from pyx_pool._native.arguments cimport address, chunk_of, env_rows, ids, new_table, optional_table, table
from pyx_pool._native.binding cimport mj
from pyx_pool._native.chain cimport ending_of, forget, goes_on, sensors_of
from pyx_pool._native.lanes cimport DIVERGED, ModelArrays, diverged, load_state, row_of
from pyx_pool._native.outputs cimport Capture, capture
from pyx_pool._native.shortcuts cimport FULL, SENSORS, prepare, refresh, view_for_bodies

import numpy as np

cdef object empty = np.empty


cdef class Query(Kernel):
    cdef void load(self, Lane* lane, Py_ssize_t row) noexcept nogil:
        load_state(lane, row_of(self.state, row, lane.n.nstate), row_of(self.warmstart, row, lane.n.nv))
        if diverged(lane):  # MuJoCo makes this check only when it steps
            self.dispatcher.flag(lane, DIVERGED)

    cdef int answer(self, Dispatcher dispatcher, object state, Py_ssize_t chunk) except -1:
        """Run on each row of `state`, as a call of its own."""
        self.state = <double*>address(state)
        dispatcher.clear_status()
        dispatcher.run(self, len(state), chunk)
        return dispatcher.report(False)


cdef class Forward(Query):
    cdef int wants
    cdef double* sensordata
    cdef Capture outputs

    cdef void run(self, Lane* lane, Py_ssize_t row) noexcept nogil:
        if self.outputs is not None:
            self.outputs.clear(lane)
        self.load(lane, row)
        prepare(lane, self.wants, self.callbacks)
        refresh(lane, self.wants, FULL, False)
        memcpy(row_of(self.sensordata, row, lane.n.nsensordata), lane.d.sensordata, 8 * lane.n.nsensordata)
        if self.outputs is not None:
            self.outputs.copy(lane, row, row + 1)


def forward(Dispatcher dispatcher, env_ids, state, warmstart, bint skipsensor, outputs, chunk_size, editor, changes):
    """Do `BatchEnvPool.forward` or, given an editor, `reset`. Nothing changes before every argument is checked."""
    cdef Forward kernel = Forward()
    cdef Py_ssize_t row, nrow = dispatcher.nbatch, chunk = chunk_of(chunk_size)
    if env_ids is not None or editor is not None:
        why_unique = "when there is a randomization: an env has only one model" if changes else None
        env_ids = env_rows(env_ids, dispatcher.nbatch, why_unique)
        kernel.env_ids, nrow = <int64_t*>address(env_ids), len(env_ids)
    state = table("initial_state", state, nrow, dispatcher.n.nstate)
    warmstart = optional_table("initial_warmstart", warmstart, nrow, dispatcher.n.nv)
    sensordata = new_table(nrow, dispatcher.n.nsensordata)
    kernel.warmstart, kernel.sensordata = <double*>address(warmstart), <double*>address(sensordata)
    kernel.outputs = capture(dispatcher, "outputs", outputs, nrow, 0)
    kernel.wants = SENSORS if dispatcher.n.nsensordata and not skipsensor else 0
    if kernel.outputs is not None:
        kernel.wants |= kernel.outputs.wants
    if editor is not None:
        if changes:
            editor.randomize(env_ids, changes, chunk)
        for row in range(nrow):
            forget(ending_of(dispatcher.endings, &dispatcher.n, kernel.env_ids[row]))
    kernel.answer(dispatcher, state, chunk)

    results = (sensordata,) if editor is None else (state.copy(), sensordata)
    if kernel.outputs is not None:
        results += (kernel.outputs.arrays,)
    return results if len(results) > 1 else sensordata


cdef class FirstSensors(Forward):
    cdef void run(self, Lane* lane, Py_ssize_t row) noexcept nogil:
        if not goes_on(ending_of(self.dispatcher.endings, &lane.n, lane.env), self.state[row * lane.n.nstate]):
            Forward.run(self, lane, row)


cdef object first_sensors(Dispatcher dispatcher, int64_t* env_ids, object state, Py_ssize_t chunk):
    """Return what a controller sees at step 0: the sensors that each env's last step ended with, or a forward's."""
    cdef Py_ssize_t row, nrow = len(state), width = dispatcher.n.nsensordata
    cdef double* ending
    cdef bint all_go_on = True
    cdef FirstSensors kernel
    sensordata = new_table(nrow, width)
    for row in range(nrow if width else 0):
        ending = ending_of(dispatcher.endings, &dispatcher.n, row if env_ids == NULL else env_ids[row])
        all_go_on &= goes_on(ending, (<double*>address(state))[row * dispatcher.n.nstate])
        memcpy(row_of(<double*>address(sensordata), row, width), sensors_of(ending), 8 * width)
    if not all_go_on:
        kernel = FirstSensors()
        kernel.env_ids, kernel.wants = env_ids, SENSORS
        kernel.state, kernel.sensordata = <double*>address(state), <double*>address(sensordata)
        dispatcher.run(kernel, nrow, chunk)
    return sensordata


cdef class Jacobians(Query):
    cdef int64_t* sites
    cdef Py_ssize_t nsite
    cdef double* jacp
    cdef double* jacr

    cdef void run(self, Lane* lane, Py_ssize_t env) noexcept nogil:
        cdef Py_ssize_t i, block, size = 3 * lane.n.nv
        cdef ModelArrays* m = lane.m
        cdef int site
        self.load(lane, env)
        view_for_bodies(lane, lane.n.nbody, self.dispatcher.no_geoms)
        mj.kinematics(lane.model, lane.d.raw)
        mj.comPos(lane.model, lane.d.raw)
        for i in range(self.nsite):
            site, block = self.sites[i], env * self.nsite + i
            mj.local2Global(
                lane.d.raw, lane.d.site_xpos + 3 * site, NULL, m.site_pos + 3 * site, NULL,
                m.site_bodyid[site], m.site_sameframe[site],
            )
            mj.jacSite(m.raw, lane.d.raw, row_of(self.jacp, block, size), row_of(self.jacr, block, size), site)


def site_jacobians(Dispatcher dispatcher, state, site_ids, bint with_jacp, bint with_jacr, warmstart, chunk_size):
    """Do `BatchEnvPool.compute_site_jacobians`."""
    cdef Jacobians kernel = Jacobians()
    state = table("initial_state", state, dispatcher.nbatch, dispatcher.n.nstate)
    sites = ids("site_ids", site_ids, dispatcher.n.nsite)
    optional_table("initial_warmstart", warmstart, dispatcher.nbatch, dispatcher.n.nv)  # no effect on kinematics
    if not (with_jacp or with_jacr):
        raise ValueError("at least one of jacp and jacr must be True")
    shape = (dispatcher.nbatch, *sites.shape, 3, dispatcher.n.nv)
    jacp = empty(shape) if with_jacp else None
    jacr = empty(shape) if with_jacr else None
    kernel.sites, kernel.nsite = <int64_t*>address(sites), sites.size
    kernel.jacp, kernel.jacr = <double*>address(jacp), <double*>address(jacr)
    kernel.answer(dispatcher, state, chunk_of(chunk_size))
    return jacp, jacr
