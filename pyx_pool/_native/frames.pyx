"""Updates what MuJoCo's compiler derives from geoms and inertial frames, and an older mj_setConst leaves stale.

Left alone, MuJoCo 3.5 ignores a moved centre of mass or moves the geoms with it, and 3.11 misses contacts.
"""

from libc.math cimport fabs, hypot
from libc.string cimport memset

from pyx_pool._native.binding cimport mj
from pyx_pool._native.lanes cimport ModelArrays

import mujoco

cdef int SPHERE, CAPSULE, ELLIPSOID, CYLINDER, BOX
SPHERE, CAPSULE, ELLIPSOID, CYLINDER, BOX = [
    int(getattr(mujoco.mjtGeom, f"mjGEOM_{name}")) for name in ("SPHERE", "CAPSULE", "ELLIPSOID", "CYLINDER", "BOX")
]


cdef inline void update(double* stored, double value) noexcept nogil:
    if fabs(stored[0] - value) > 1e-12:  # rounding is not worth storing for every env
        stored[0] = value


cdef void bound_primitive(ModelArrays* m, Py_ssize_t geom) noexcept nogil:
    """Fit a primitive geom's bounding box and sphere to its size."""
    cdef int kind = m.geom_type[geom]
    cdef double x = m.geom_size[3 * geom], y = m.geom_size[3 * geom + 1], z = m.geom_size[3 * geom + 2], radius
    if kind == SPHERE:
        y = z = radius = x
    elif kind == CAPSULE:
        y, z, radius = x, x + y, x + y
    elif kind == CYLINDER:
        y, z, radius = x, y, hypot(x, y)
    elif kind == ELLIPSOID:
        radius = max(x, y, z)
    elif kind == BOX:
        radius = hypot(hypot(x, y), z)
    else:
        return
    update(m.geom_rbound + geom, radius)
    update(m.geom_aabb + 6 * geom + 3, x)
    update(m.geom_aabb + 6 * geom + 4, y)
    update(m.geom_aabb + 6 * geom + 5, z)


cdef void box_of_geom(Lane* lane, Py_ssize_t body, Py_ssize_t geom, double* box) noexcept nogil:
    """Write the centre and half sizes of a box around the geom, along the body's inertial axes."""
    cdef double* local = lane.m.geom_aabb + 6 * geom
    cdef double* axes = lane.d.geom_xmat + 9 * geom
    cdef double* frame = lane.d.ximat + 9 * body
    cdef double cosine
    cdef int i, j
    for i in range(3):
        box[i] = box[3 + i] = 0
        for j in range(3):
            cosine = frame[i] * axes[j] + frame[3 + i] * axes[3 + j] + frame[6 + i] * axes[6 + j]
            box[i] += frame[3 * j + i] * (lane.d.geom_xpos[3 * geom + j] - lane.d.xipos[3 * body + j])
            box[i] += cosine * local[j]
            box[3 + i] += fabs(cosine) * local[3 + j]


cdef void box_of_boxes(const double* a, const double* b, double* box) noexcept nogil:
    cdef double low, high
    cdef int i
    for i in range(3):
        low, high = min(a[i] - a[3 + i], b[i] - b[3 + i]), max(a[i] + a[3 + i], b[i] + b[3 + i])
        box[i], box[3 + i] = (high + low) / 2, (high - low) / 2


cdef void refit_collision_tree(Lane* lane, Py_ssize_t body) noexcept nogil:
    cdef Py_ssize_t i, node, root = lane.m.body_bvhadr[body]
    cdef double* boxes = lane.m.bvh_aabb
    cdef int* children
    cdef double box[6]
    for node in range(root + lane.m.body_bvhnum[body] - 1, root - 1, -1):  # children come after their parent
        children = lane.m.bvh_child + 2 * node
        if children[0] < 0:
            box_of_geom(lane, body, lane.m.bvh_nodeid[node], box)
        else:
            box_of_boxes(boxes + 6 * (root + children[0]), boxes + 6 * (root + children[1]), box)
        for i in range(6):
            update(boxes + 6 * node + i, box[i])


cdef void follow_geometry(Lane* lane) noexcept nogil:
    """Call it before mj_setConst."""
    cdef ModelArrays* m = lane.m
    cdef Py_ssize_t body, geom
    memset(m.body_sameframe, 0, lane.n.nbody)
    memset(m.geom_sameframe, 0, lane.n.ngeom)
    memset(m.site_sameframe, 0, lane.n.nsite)
    for body in range(lane.n.nbody):
        m.body_contype[body] = m.body_conaffinity[body] = 0
    for geom in range(lane.n.ngeom):
        body = m.geom_bodyid[geom]
        m.body_contype[body] |= m.geom_contype[geom]
        m.body_conaffinity[body] |= m.geom_conaffinity[geom]
        m.body_margin[body] = max(m.body_margin[body], m.geom_margin[geom] + m.geom_gap[geom])
        bound_primitive(m, geom)
    mj.kinematics(m.raw, lane.d.raw)
    for body in range(lane.n.nbody):
        refit_collision_tree(lane, body)
