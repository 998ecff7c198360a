"""What can be read off a state without stepping it: sensors, Jacobians and terrain heights.

pool.py has checked every array and id. Each function holds its arrays until the threads finish.
"""

from libc.math cimport NAN, atan2, cos, isnan, sin
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from pyx_pool._binding cimport address, mj
from pyx_pool._engine cimport Engine, Task
from pyx_pool._lanes cimport DIVERGED, Lane, Model, diverged, load_state, row_of
from pyx_pool._sensing cimport FULL, Shortcuts, allowed_shortcuts, refresh_sensors
from pyx_pool._views cimport view_for_bodies, view_for_physics

import numpy as np

cdef object empty = np.empty

cdef enum:  # the values of pool._ALIGNMENTS
    WORLD = 0
    YAW = 1
    BODY = 2


cdef class Query(Task):
    cdef double* state
    cdef double* warmstart

    cdef void load(self, Lane* lane, Py_ssize_t row) noexcept nogil:
        load_state(lane, row_of(self.state, row, lane.n.nstate), row_of(self.warmstart, row, lane.n.nv))
        if diverged(lane):  # MuJoCo makes this check only when it steps
            self.engine.flag(lane, DIVERGED)


cdef class Forward(Query):
    cdef Shortcuts shortcuts
    cdef bint skipsensor
    cdef double* sensordata

    cdef int start(self, Engine engine, state, sensordata, Py_ssize_t chunk) except -1:
        self.shortcuts = allowed_shortcuts(engine.shortcuts)
        self.state, self.sensordata = <double*>address(state), <double*>address(sensordata)
        return engine.run(self, len(state), chunk)

    cdef void run(self, Lane* lane, Py_ssize_t row) noexcept nogil:
        self.load(lane, row)
        if lane.n.nsensordata and not self.skipsensor:
            if not self.shortcuts.callbacks:
                view_for_physics(lane)
            refresh_sensors(lane, &self.shortcuts, FULL)
        memcpy(row_of(self.sensordata, row, lane.n.nsensordata), lane.d.sensordata, 8 * lane.n.nsensordata)


cdef class Recall(Forward):
    cdef void run(self, Lane* lane, Py_ssize_t env) noexcept nogil:
        cdef double* sensordata = row_of(self.sensordata, env, lane.n.nsensordata)
        if not self.engine.chain.recall(env, lane.m, row_of(self.state, env, lane.n.nstate), sensordata):
            Forward.run(self, lane, env)


def forward(Engine engine, env_ids, state, warmstart, bint skipsensor, Py_ssize_t chunk):
    """With `env_ids`, this is a reset, and the next step may go on from it."""
    cdef Forward task = Forward()
    cdef Py_ssize_t row
    sensordata = empty((len(state), engine.n.nsensordata))
    task.env_ids, task.warmstart = <int64_t*>address(env_ids), <double*>address(warmstart)
    task.skipsensor = skipsensor
    task.start(engine, state, sensordata, chunk)
    for row in range(0 if env_ids is None else len(state)):  # not on the workers, as an env may be named twice
        if skipsensor or engine.failed:
            engine.chain.forget(task.env_ids[row])
        else:
            if engine.own != NULL and engine.n.nsensordata:  # notes which model these sensors are from
                engine.chain.was_edited(task.env_ids[row], &engine.own[task.env_ids[row]])
            engine.chain.remember(
                task.env_ids[row], task.state + row * engine.n.nstate, task.sensordata + row * engine.n.nsensordata
            )
    return sensordata


def first_sensors(Engine engine, state, Py_ssize_t chunk):
    """What a controller sees at step 0: the sensors that each env's last call ended with, or else a forward's."""
    sensordata = empty((len(state), engine.n.nsensordata))
    if engine.n.nsensordata:
        Recall().start(engine, state, sensordata, chunk)
    return sensordata


cdef class Jacobians(Query):
    cdef int64_t* sites
    cdef Py_ssize_t nsite
    cdef double* jacp
    cdef double* jacr

    cdef void run(self, Lane* lane, Py_ssize_t env) noexcept nogil:
        cdef Py_ssize_t i, block, size = 3 * lane.n.nv
        cdef Model* m = lane.m
        cdef int site
        self.load(lane, env)
        view_for_bodies(lane, lane.n.nbody, self.engine.no_geoms)
        mj.kinematics(lane.model, lane.d.raw)
        mj.comPos(lane.model, lane.d.raw)
        for i in range(self.nsite):
            site, block = self.sites[i], env * self.nsite + i
            mj.local2Global(
                lane.d.raw, lane.d.site_xpos + 3 * site, NULL, m.site_pos + 3 * site, NULL,
                m.site_bodyid[site], m.site_sameframe[site],
            )
            mj.jacSite(m.raw, lane.d.raw, row_of(self.jacp, block, size), row_of(self.jacr, block, size), site)


def site_jacobians(Engine engine, state, sites, bint with_jacp, bint with_jacr, Py_ssize_t chunk):
    cdef Jacobians task = Jacobians()
    shape = (engine.nbatch, *sites.shape, 3, engine.n.nv)
    jacp = empty(shape) if with_jacp else None
    jacr = empty(shape) if with_jacr else None
    task.state = <double*>address(state)
    task.sites, task.nsite = <int64_t*>address(sites), sites.size
    task.jacp, task.jacr = <double*>address(jacp), <double*>address(jacr)
    engine.run(task, engine.nbatch, chunk)
    return jacp, jacr


cdef inline double grid_position(double x, double half_width, int count) noexcept nogil:
    return min(max((x / half_width + 1) / 2, 0.0), 1.0) * (count - 1)


cdef double elevation(Model* m, int hfield, double x, double y) noexcept nogil:
    """The bilinear height at (x, y), all in the geom's frame."""
    if isnan(x) or isnan(y):
        return NAN
    cdef int nrow = m.hfield_nrow[hfield], ncol = m.hfield_ncol[hfield]
    cdef double* size = m.hfield_size + 4 * hfield
    cdef double u = grid_position(x, size[0], ncol), v = grid_position(y, size[1], nrow)
    cdef int left = <int>u, right = min(<int>u + 1, ncol - 1)
    cdef float* near = m.hfield_data + m.hfield_adr[hfield] + <Py_ssize_t>v * ncol
    cdef float* far = near + ncol if <int>v + 1 < nrow else near
    u -= left
    v -= <int>v
    return size[2] * ((1 - v) * ((1 - u) * near[left] + u * near[right]) + v * ((1 - u) * far[left] + u * far[right]))


cdef double surface(Model* m, int hfield, const double* axes, double x, double y) noexcept nogil:
    """The z at which the vertical through (x, y) meets the terrain, all along the world's axes from the geom."""
    cdef double u = axes[0] * x + axes[3] * y, v = axes[1] * x + axes[4] * y, w = axes[2] * x + axes[5] * y
    if isnan(w) or (axes[6] == 0 and axes[7] == 0):
        return elevation(m, hfield, u, v)
    # Tilted: the point's place on the grid depends on z. Bisect between the field's base and its top.
    cdef double z, below = -w / axes[8], above = (m.hfield_size[4 * hfield + 2] - w) / axes[8]
    for _ in range(50):
        z = (below + above) / 2
        if w + axes[8] * z < elevation(m, hfield, u + axes[6] * z, v + axes[7] * z):
            below = z
        else:
            above = z
    return z


cdef class Heights(Query):
    cdef int geom, body, alignment
    cdef bint clearance
    cdef Py_ssize_t npoint
    cdef double* offsets
    cdef double* heights

    cdef void run(self, Lane* lane, Py_ssize_t env) noexcept nogil:
        cdef double* origin = lane.d.xpos + 3 * self.body
        cdef double* frame = lane.d.xmat + 9 * self.body
        cdef double* centre = lane.d.geom_xpos + 3 * self.geom
        cdef double* axes = lane.d.geom_xmat + 9 * self.geom
        cdef double xx = 1, xy = 0, yx = 0, yy = 1  # turns an offset into the world's x and y
        cdef double yaw, x, y, z
        cdef Model* m = lane.m
        cdef Py_ssize_t i
        self.load(lane, env)
        view_for_bodies(lane, max(self.body, m.geom_bodyid[self.geom]) + 1, self.engine.no_geoms)  # parents come first
        mj.kinematics(lane.model, lane.d.raw)
        mj.local2Global(
            lane.d.raw, centre, axes, m.geom_pos + 3 * self.geom, m.geom_quat + 4 * self.geom,
            m.geom_bodyid[self.geom], m.geom_sameframe[self.geom],
        )
        if m.geom_type[self.geom] != mj.GEOM_HFIELD:
            mj.error("geom %d is not a height field in this env's model", self.geom)
        if axes[8] <= 0:
            mj.error("geom %d is a height field that does not face up", self.geom)
        if self.alignment == YAW:
            yaw = atan2(frame[3], frame[0])
            xx, xy, yx, yy = cos(yaw), -sin(yaw), sin(yaw), cos(yaw)
        elif self.alignment == BODY:
            xx, xy, yx, yy = frame[0], frame[1], frame[3], frame[4]
        for i in range(self.npoint):
            x = origin[0] - centre[0] + xx * self.offsets[2 * i] + xy * self.offsets[2 * i + 1]
            y = origin[1] - centre[1] + yx * self.offsets[2 * i] + yy * self.offsets[2 * i + 1]
            z = centre[2] + surface(lane.m, lane.m.geom_dataid[self.geom], axes, x, y)
            self.heights[env * self.npoint + i] = origin[2] - z if self.clearance else z


def hfield_heights(Engine engine, state, int geom, offsets, int body, int alignment, bint clearance, Py_ssize_t chunk):
    cdef Heights task = Heights()
    heights = empty((engine.nbatch, len(offsets)))
    task.state = <double*>address(state)
    task.geom, task.body, task.alignment, task.clearance = geom, body, alignment, clearance
    task.offsets, task.npoint = <double*>address(offsets), len(offsets)
    task.heights = <double*>address(heights)
    engine.run(task, engine.nbatch, chunk)
    return heights
