"""A view is a lane's copy of an mjModel struct, with the same arrays, in which work that nobody needs is switched off.

The model itself never changes, so there is nothing to undo after an error, and a user who holds it sees nothing.
"""

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from pyx_pool._binding cimport at, mj
from pyx_pool._lanes cimport option


cdef void copy_struct(Lane* lane) noexcept nogil:
    memcpy(lane.view, lane.m.raw, 8 * (at.header_size if lane.viewed == lane.m else at.struct_size))
    lane.viewed, lane.model = lane.m, lane.view


cdef void view_for_physics(Lane* lane) noexcept nogil:
    copy_struct(lane)
    (<int*>lane.view)[at.bvactive] = 0  # it only colours boxes in the viewer, and clears a byte for each on every step
    if not lane.n.caches:  # only a plugin could read it; on MuJoCo 3 it gives e_kinetic the value of the env before
        (<int*>lane.view)[at.enableflags] &= ~mj.ENBL_ENERGY
    switch_sensor_poses(lane, True)


cdef void view_for_bodies(Lane* lane, Py_ssize_t nbody, int* no_geoms) noexcept nogil:
    """For mj_kinematics to place the first `nbody` bodies, and no geom or site."""
    copy_struct(lane)
    lane.view[at.nbody], lane.view[at.nsite], lane.view[at.body_geomnum] = nbody, 0, <int64_t>no_geoms


cdef void switch_sensors(Lane* lane, bint on) noexcept nogil:
    (<int*>lane.view)[at.disableflags] = option(lane, at.disableflags) | (0 if on else mj.DSBL_SENSOR)


cdef void switch_sensor_poses(Lane* lane, bint on) noexcept nogil:
    """Whether the position stage places the sites and cameras that only sensors read."""
    cdef int64_t* rows = lane.m.pruning
    cdef Py_ssize_t i
    for i in range(lane.m.npruning):
        lane.view[rows[3 * i]] = rows[3 * i + (1 if on else 2)]
