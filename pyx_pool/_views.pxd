from pyx_pool._lanes cimport Lane

cdef void view_for_physics(Lane* lane) noexcept nogil
cdef void view_for_bodies(Lane* lane, Py_ssize_t nbody, int* no_geoms) noexcept nogil
cdef void switch_sensors(Lane* lane, bint on) noexcept nogil
cdef void switch_sensor_poses(Lane* lane, bint on) noexcept nogil
