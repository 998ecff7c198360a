"""Computing no more of the sensors than will be read. sensors.py decides which shortcuts a model allows."""

from libc.math cimport NAN, isfinite

from pyx_pool._binding cimport has_global_callbacks, mj


cdef Shortcuts allowed_shortcuts(Shortcuts model_allows) noexcept:
    cdef Shortcuts shortcuts = model_allows
    shortcuts.callbacks = has_global_callbacks()
    if shortcuts.callbacks:
        shortcuts.skippable = shortcuts.kinematic = False
    return shortcuts


cdef bint needs_solver(Shortcuts* shortcuts, int refresh) noexcept nogil:
    return refresh == FULL and (shortcuts.acceleration or not shortcuts.skippable)


cdef bint has_pose(Lane* lane) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(lane.n.nq):
        if not isfinite(lane.d.qpos[i]):
            return False
    return True


cdef void refresh_sensors(Lane* lane, Shortcuts* shortcuts, int refresh) noexcept nogil:
    cdef void* m = lane.model
    cdef void* d = lane.d.raw
    cdef Py_ssize_t i
    if not has_pose(lane):  # only mj_step checks, and MuJoCo's convex collisions can crash on a NaN
        for i in range(lane.n.nsensordata):
            lane.d.sensordata[i] = NAN
    elif needs_solver(shortcuts, refresh):
        mj.forward(m, d)
    elif shortcuts.kinematic:
        mj.kinematics(m, d)
        mj.comPos(m, d)
        mj.camlight(m, d)
        if shortcuts.contacts:
            mj.collision(m, d)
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
