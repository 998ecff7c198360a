from pyx_pool._native.lanes cimport Lane

cdef void follow_geometry(Lane* lane) noexcept nogil
