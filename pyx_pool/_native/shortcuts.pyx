"""A substep, and the refresh after it, with no more work than its readers want. No shortcut changes a result.

Work is switched off in a view: a lane's copy of an mjModel struct, with the same arrays. The model itself never
changes, so there is nothing to undo after an error, and a user who holds it sees nothing.
"""

from libc.math cimport NAN, isfinite
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from pyx_pool._native.binding cimport at, mj
from pyx_pool._native.lanes cimport Shortcuts, diverged, has_caches, option

import mujoco

from pyx_pool._native import sensors

POSES = {"geom": GEOMS, "site": SITES, "cam": CAMERAS, "light": LIGHTS}

cdef enum:
    OPAQUE = 1
    NOT_KINEMATIC = 2
    READS_SUBTREE = 4
    READS_CONTACTS = 8

cdef unsigned char[256] traits = [
    OPAQUE * (kind in sensors.OPAQUE)
    | NOT_KINEMATIC * (kind not in sensors.KINEMATIC | sensors.CONTACT)
    | READS_SUBTREE * (kind in sensors.SUBTREE_VELOCITY)
    | READS_CONTACTS * (kind in sensors.CONTACT)
    for kind in range(256)
]
cdef bint STEP2_LEAVES_STALE_ACCELERATIONS = mujoco.mj_version() < 3_006_000


cdef inline bint has_two_halves(Lane* lane) noexcept nogil:
    return mj.SPLIT_INTEGRATORS >> (option(lane, at.integrator) & 31) & 1


cdef void find_shortcuts(Lane* lane, bint callbacks) noexcept nogil:
    """They are read from the env's model each time that it runs, so no edit leaves them stale."""
    cdef Shortcuts* found = &lane.shortcuts
    cdef Py_ssize_t i
    cdef int early = 0, late = 0, history = 0
    found.acceleration = False
    for i in range(lane.n.nsensor):
        history |= lane.m.sensor_history[2 * i]
        if lane.m.sensor_needstage[i] == mj.STAGE_ACC:
            late |= traits[lane.m.sensor_type[i] & 255]
            found.acceleration = True
        else:
            early |= traits[lane.m.sensor_type[i] & 255]
    # A step writes sensor history into the state. Callbacks, plugins and user sensors may read anything.
    found.skippable = not (history or callbacks or lane.n.plugins or (early | late) & OPAQUE)
    found.subtree_velocity, found.contacts = early & READS_SUBTREE != 0, early & READS_CONTACTS != 0
    found.kinematic = found.skippable and not (early & NOT_KINEMATIC or (found.contacts and lane.n.flexes))
    found.splits = (
        found.skippable and has_two_halves(lane) and not (found.acceleration and STEP2_LEAVES_STALE_ACCELERATIONS)
    )


cdef void copy_struct(Lane* lane) noexcept nogil:
    memcpy(lane.view, lane.m.raw, 8 * (at.header_size if lane.viewed == lane.m else at.struct_size))
    lane.viewed, lane.model = lane.m, lane.view


cdef void prepare(Lane* lane, int wants, bint callbacks) noexcept nogil:
    """Get ready to run the lane's env. `wants` is all that any of its substeps will want."""
    find_shortcuts(lane, callbacks)
    if callbacks:  # in Python, an mjcb_* needs the model itself
        return
    copy_struct(lane)
    if not wants & BOXES:  # this clears a byte for each box on every step
        (<int*>lane.view)[at.bvactive] = 0
    if not (wants & ENERGY or has_caches(lane)):  # on MuJoCo 3 it also gives e_kinetic the value of the env before
        (<int*>lane.view)[at.enableflags] &= ~mj.ENBL_ENERGY


cdef void view_for_bodies(Lane* lane, Py_ssize_t nbody, int* no_geoms) noexcept nogil:
    """For mj_kinematics to place the first `nbody` bodies, and no geom or site."""
    copy_struct(lane)
    lane.view[at.nbody], lane.view[at.nsite], lane.view[at.body_geomnum] = nbody, 0, <int64_t>no_geoms


cdef inline void switch_sensors(Lane* lane, bint on) noexcept nogil:
    (<int*>lane.view)[at.disableflags] = option(lane, at.disableflags) | (0 if on else mj.DSBL_SENSOR)


cdef void switch_poses(Lane* lane, int wants) noexcept nogil:
    """Have the position stage place what the physics reads, and what `wants` does."""
    cdef int64_t* row
    cdef Py_ssize_t i
    for i in range(lane.m.npruning):
        row = lane.m.pruning + 4 * i
        lane.view[row[0]] = (<int64_t*>lane.m.raw)[row[0]] if wants & row[1] else row[2 if wants & SENSORS else 3]


cdef void compute_on_demand(Lane* lane, int wants) noexcept nogil:
    if wants & SUBTREE_VELOCITIES:
        mj.subtreeVel(lane.model, lane.d.raw)
    if wants & BODY_FORCES:
        mj.rnePostConstraint(lane.model, lane.d.raw)


cdef void swap_velocities(Lane* lane) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(lane.n.nv):
        lane.d.qvel[i], lane.velocity[i] = lane.velocity[i], lane.d.qvel[i]


cdef void advance(Lane* lane, int wants, int mode, bint begun) noexcept nogil:
    """Take a substep, or its second half if it is `begun`, leaving out what the refresh `mode` will replace."""
    cdef Shortcuts* shortcuts = &lane.shortcuts
    cdef int lagging = wants if mode == NO_REFRESH else wants & BODY_FORCES if mode == POSVEL else 0
    cdef int on_demand = lagging & (SUBTREE_VELOCITIES | BODY_FORCES)
    cdef bint early = lagging & SENSORS or not shortcuts.skippable
    cdef bint late = wants & SENSORS and mode != FULL and shortcuts.acceleration
    switch_poses(lane, lagging | (SENSORS if early or late else 0))
    if late and not early and not begun and shortcuts.splits:
        switch_sensors(lane, False)
        mj.step1(lane.model, lane.d.raw)
        begun = True
    switch_sensors(lane, early or late)

    # What is computed on demand must describe the state before the substep, as it does when a sensor demands it.
    if on_demand and not has_two_halves(lane):
        if not diverged(lane):
            mj.forward(lane.model, lane.d.raw)
            compute_on_demand(lane, on_demand)
        on_demand = 0
    if on_demand:
        memcpy(lane.velocity, lane.d.qvel, 8 * lane.n.nv)
    (mj.step2 if begun else mj.step)(lane.model, lane.d.raw)
    if on_demand:
        if lane.warned:  # MuJoCo may have reset the env, and the old velocities may be NaN
            memcpy(lane.velocity, lane.d.qvel, 8 * lane.n.nv)
        swap_velocities(lane)
        compute_on_demand(lane, on_demand)
        swap_velocities(lane)


cdef bint has_pose(Lane* lane) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(lane.n.nq):
        if not isfinite(lane.d.qpos[i]):
            return False
    return True


cdef void refresh_kinematics(Lane* lane, bint sensed) noexcept nogil:
    cdef void* m = lane.model
    cdef void* d = lane.d.raw
    mj.kinematics(m, d)
    mj.comPos(m, d)
    mj.camlight(m, d)
    mj.comVel(m, d)
    if sensed:
        if lane.shortcuts.contacts:
            mj.collision(m, d)
        mj.sensorPos(m, d)
        if lane.shortcuts.subtree_velocity:  # mj_sensorVel would trust a flag that only mj_fwdVelocity clears
            mj.subtreeVel(m, d)
        mj.sensorVel(m, d)


cdef bint refresh(Lane* lane, int wants, int mode, bint may_begin) noexcept nogil:
    """Bring what `wants` reads up to the state. Return whether that was made the first half of the next substep."""
    if mode == NO_REFRESH or not wants & (SENSORS | KINEMATICS | DYNAMICS | (FORCES if mode == FULL else 0)):
        return False
    cdef Shortcuts* shortcuts = &lane.shortcuts
    cdef void* m = lane.model
    cdef void* d = lane.d.raw
    cdef Py_ssize_t i
    cdef bint sensed = wants & SENSORS
    cdef bint begins = may_begin and shortcuts.splits and not has_caches(lane) and not diverged(lane)
    if not has_pose(lane):  # only mj_step checks, and MuJoCo's convex collisions can crash on a NaN
        for i in range(lane.n.nsensordata):
            lane.d.sensordata[i] = NAN
        return False
    switch_poses(lane, wants | SENSORS if begins else wants)  # the second half may be asked for sensors
    switch_sensors(lane, sensed)
    if mode == FULL and (wants & FORCES or (sensed and (shortcuts.acceleration or not shortcuts.skippable))):
        mj.forward(m, d)
    elif begins:
        mj.step1(m, d)
    elif not wants & DYNAMICS and (shortcuts.kinematic or not sensed):
        refresh_kinematics(lane, sensed)
    else:
        mj.fwdPosition(m, d)
        mj.sensorPos(m, d)
        mj.fwdVelocity(m, d)
        mj.sensorVel(m, d)
        if wants & ENERGY:
            mj.energyPos(m, d)
            mj.energyVel(m, d)
    compute_on_demand(lane, wants if mode == FULL else wants & ~BODY_FORCES)
    return begins
