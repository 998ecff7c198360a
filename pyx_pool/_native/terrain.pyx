"""Terrain heights around a body."""

from libc.math cimport NAN, atan2, cos, isnan, sin

from pyx_pool._native.arguments cimport address, choice, chunk_of, new_table, table
from pyx_pool._native.binding cimport mj
from pyx_pool._native.dispatch cimport Dispatcher
from pyx_pool._native.lanes cimport Lane, ModelArrays
from pyx_pool._native.queries cimport Query
from pyx_pool._native.shortcuts cimport view_for_bodies

import numpy as np

from pyx_pool._native.arguments import floats, one_id

cdef enum:
    WORLD
    YAW
    BODY

cdef dict ALIGNMENTS = {"world": WORLD, "none": WORLD, "yaw": YAW, "body": BODY, "full": BODY}
cdef dict IS_CLEARANCE = {"height": False, "terrain_height": False, "clearance": True}


cdef inline double grid_position(double x, double half_width, int count) noexcept nogil:
    return min(max((x / half_width + 1) / 2, 0.0), 1.0) * (count - 1)


cdef double elevation(ModelArrays* m, int hfield, double x, double y) noexcept nogil:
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


cdef double surface(ModelArrays* m, int hfield, const double* axes, double x, double y) noexcept nogil:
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
        cdef ModelArrays* m = lane.m
        cdef Py_ssize_t i
        self.load(lane, env)
        # Parents come before their children.
        view_for_bodies(lane, max(self.body, m.geom_bodyid[self.geom]) + 1, self.dispatcher.no_geoms)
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


def hfield_heights(Dispatcher dispatcher, state, geom_id, offsets, body_id, alignment, output, chunk_size):
    """Do `BatchEnvPool.sample_hfield_height`."""
    cdef Heights kernel = Heights()
    state = table("initial_state", state, dispatcher.nbatch, dispatcher.n.nstate)
    kernel.geom = one_id("hfield_geom_id", geom_id, dispatcher.n.ngeom)
    if dispatcher.lanes[0].scratch.geom_type[kernel.geom] != mj.GEOM_HFIELD:
        raise ValueError(f"hfield_geom_id must name an hfield geom, and geom {geom_id} is not one")
    offsets = floats("offsets", offsets, (*(np.shape(offsets)[:1] or (1,)), 2))
    kernel.offsets, kernel.npoint = <double*>address(offsets), len(offsets)
    kernel.body = one_id("frame_body_id", body_id, dispatcher.n.nbody)
    kernel.alignment = choice("alignment", str(alignment).lower(), ALIGNMENTS)
    kernel.clearance = choice("output", str(output).lower(), IS_CLEARANCE)
    heights = new_table(dispatcher.nbatch, kernel.npoint)
    kernel.heights = <double*>address(heights)
    kernel.answer(dispatcher, state, chunk_of(chunk_size))
    return heights
