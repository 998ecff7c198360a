from pyx_pool._native.lanes cimport Lane

cdef enum:  # what is recomputed after a substep: the values of post_step_forward_sensor
    NO_REFRESH
    POSVEL
    FULL

cdef enum:  # the bits of `wants`: what will be read after a substep
    SENSORS = 1
    # Poses that pruning may leave out, and the boxes that the viewer colours.
    GEOMS = 1 << 1
    SITES = 1 << 2
    CAMERAS = 1 << 3
    LIGHTS = 1 << 4
    BOXES = 1 << 5
    # How much of mj_forward it takes to bring an array up to date.
    KINEMATICS = 1 << 6
    DYNAMICS = 1 << 7
    FORCES = 1 << 8
    # What MuJoCo computes only on demand.
    SUBTREE_VELOCITIES = 1 << 9
    BODY_FORCES = 1 << 10
    ENERGY = 1 << 11

cdef void prepare(Lane* lane, int wants, bint callbacks) noexcept nogil
cdef void view_for_bodies(Lane* lane, Py_ssize_t nbody, int* no_geoms) noexcept nogil
cdef void advance(Lane* lane, int wants, int mode, bint begun) noexcept nogil
cdef bint refresh(Lane* lane, int wants, int mode, bint may_begin) noexcept nogil
