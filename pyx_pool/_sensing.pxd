from pyx_pool._lanes cimport Lane

cdef enum:  # the values of sensors.Refresh
    NO_REFRESH = 0
    POSVEL = 1
    FULL = 2

cdef struct Shortcuts:  # the fields of sensors.Shortcuts
    bint skippable, kinematic, subtree_velocity, acceleration

cdef Shortcuts allowed_shortcuts(tuple model_allows) except *
cdef void refresh_sensors(Lane* lane, Shortcuts* shortcuts, int refresh) noexcept nogil
cdef void step_without_sensors(Lane* lane) noexcept nogil
cdef void restore_sensors(Lane* lane) noexcept nogil
