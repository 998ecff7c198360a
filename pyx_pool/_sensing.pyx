"""Computing no more of the sensors than will be read. sensors.py decides which shortcuts a model allows."""

from pyx_pool._binding cimport has_global_callbacks, mj


cdef Shortcuts allowed_shortcuts(tuple model_allows) except *:
    cdef Shortcuts shortcuts
    shortcuts.skippable, shortcuts.kinematic, shortcuts.subtree_velocity, shortcuts.acceleration = model_allows
    if has_global_callbacks():  # they may read sensors, or anything else
        shortcuts.skippable = shortcuts.kinematic = False
    return shortcuts


cdef void refresh_sensors(Lane* lane, Shortcuts* shortcuts, int refresh) noexcept nogil:
    cdef void* m = lane.m.raw
    cdef void* d = lane.d.raw
    if refresh == FULL and (shortcuts.acceleration or not shortcuts.skippable):
        mj.forward(m, d)
    elif shortcuts.kinematic:
        mj.kinematics(m, d)
        mj.comPos(m, d)
        mj.camlight(m, d)
        mj.sensorPos(m, d)
        mj.comVel(m, d)
        if shortcuts.subtree_velocity:  # mj_sensorVel would trust a flag that only mj_fwdVelocity clears
            mj.subtreeVel(m, d)
        mj.sensorVel(m, d)
    else:
        mj.fwdPosition(m, d)
        mj.sensorPos(m, d)
        mj.fwdVelocity(m, d)
        mj.sensorVel(m, d)


cdef void step_without_sensors(Lane* lane) noexcept nogil:
    # No other thread is using this model: it is the lane's copy or the env's own.
    if not lane.m.disableflags[0] & mj.DSBL_SENSOR:
        lane.muted_flags = lane.m.disableflags
        lane.muted_flags[0] |= mj.DSBL_SENSOR
    mj.step(lane.m.raw, lane.d.raw)
    restore_sensors(lane)


cdef void restore_sensors(Lane* lane) noexcept nogil:
    if lane.muted_flags != NULL:
        lane.muted_flags[0] &= ~mj.DSBL_SENSOR
        lane.muted_flags = NULL
