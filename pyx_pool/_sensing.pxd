from pyx_pool._lanes cimport Lane

cdef enum:  # the values of sensors.Refresh
    NO_REFRESH = 0
    POSVEL = 1
    FULL = 2

cdef struct Shortcuts:
    bint skippable, kinematic, subtree_velocity, acceleration, contacts, splittable  # the fields of sensors.Shortcuts
    bint callbacks  # an mjcb_* is installed: it may read anything, and in Python it needs the model itself, not a view

cdef Shortcuts allowed_shortcuts(Shortcuts model_allows) noexcept
cdef bint needs_solver(Shortcuts* shortcuts, int refresh) noexcept nogil
cdef void refresh_sensors(Lane* lane, Shortcuts* shortcuts, int refresh) noexcept nogil
