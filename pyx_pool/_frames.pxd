from pyx_pool._lanes cimport Lane

cdef void follow_inertial_frames(Lane* lane) noexcept nogil
