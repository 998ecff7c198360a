"""A lane is one thread's MjData. Every env passes through it, so nothing of one env may be left for the next."""

from libc.string cimport memcpy, memset

from pyx_pool._native.arguments cimport address
from pyx_pool._native.binding cimport mj


cdef int point_at_model(ModelArrays* m, object model) except -1:
    m.raw = <void*><size_t>model._address
    m.ngain = model.actuator_gainprm.shape[1]
    m.qpos0 = <double*>sized(model.qpos0, sizeof(double))
    m.body_pos = <double*>sized(model.body_pos, sizeof(double))
    m.body_quat = <double*>sized(model.body_quat, sizeof(double))
    m.body_margin = <double*>sized(model.body_margin, sizeof(double))
    m.actuator_gear = <double*>sized(model.actuator_gear, sizeof(double))
    m.actuator_gainprm = <double*>sized(model.actuator_gainprm, sizeof(double))
    m.geom_pos = <double*>sized(model.geom_pos, sizeof(double))
    m.geom_quat = <double*>sized(model.geom_quat, sizeof(double))
    m.geom_size = <double*>sized(model.geom_size, sizeof(double))
    m.geom_aabb = <double*>sized(model.geom_aabb, sizeof(double))
    m.geom_rbound = <double*>sized(model.geom_rbound, sizeof(double))
    m.geom_margin = <double*>sized(model.geom_margin, sizeof(double))
    m.geom_gap = <double*>sized(model.geom_gap, sizeof(double))
    m.site_pos = <double*>sized(model.site_pos, sizeof(double))
    m.site_quat = <double*>sized(model.site_quat, sizeof(double))
    m.hfield_size = <double*>sized(model.hfield_size, sizeof(double))
    m.bvh_aabb = <double*>sized(model.bvh_aabb, sizeof(double))
    m.body_mocapid = <int*>sized(model.body_mocapid, sizeof(int))
    m.body_bvhadr = <int*>sized(model.body_bvhadr, sizeof(int))
    m.body_bvhnum = <int*>sized(model.body_bvhnum, sizeof(int))
    m.body_contype = <int*>sized(model.body_contype, sizeof(int))
    m.body_conaffinity = <int*>sized(model.body_conaffinity, sizeof(int))
    m.bvh_child = <int*>sized(model.bvh_child, sizeof(int))
    m.bvh_nodeid = <int*>sized(model.bvh_nodeid, sizeof(int))
    m.jnt_type = <int*>sized(model.jnt_type, sizeof(int))
    m.jnt_qposadr = <int*>sized(model.jnt_qposadr, sizeof(int))
    m.jnt_dofadr = <int*>sized(model.jnt_dofadr, sizeof(int))
    m.actuator_trnid = <int*>sized(model.actuator_trnid, sizeof(int))
    m.actuator_trntype = <int*>sized(model.actuator_trntype, sizeof(int))
    m.actuator_dyntype = <int*>sized(model.actuator_dyntype, sizeof(int))
    m.actuator_gaintype = <int*>sized(model.actuator_gaintype, sizeof(int))
    m.actuator_biastype = <int*>sized(model.actuator_biastype, sizeof(int))
    m.sensor_type = <int*>sized(model.sensor_type, sizeof(int))
    m.sensor_needstage = <int*>sized(model.sensor_needstage, sizeof(int))
    m.sensor_history = <int*>sized(model.sensor_history, sizeof(int))
    m.geom_bodyid = <int*>sized(model.geom_bodyid, sizeof(int))
    m.geom_type = <int*>sized(model.geom_type, sizeof(int))
    m.geom_dataid = <int*>sized(model.geom_dataid, sizeof(int))
    m.geom_contype = <int*>sized(model.geom_contype, sizeof(int))
    m.geom_conaffinity = <int*>sized(model.geom_conaffinity, sizeof(int))
    m.site_bodyid = <int*>sized(model.site_bodyid, sizeof(int))
    m.hfield_adr = <int*>sized(model.hfield_adr, sizeof(int))
    m.hfield_nrow = <int*>sized(model.hfield_nrow, sizeof(int))
    m.hfield_ncol = <int*>sized(model.hfield_ncol, sizeof(int))
    m.hfield_data = <float*>sized(model.hfield_data, sizeof(float))
    m.eq_active0 = <unsigned char*>sized(model.eq_active0, sizeof(unsigned char))
    m.body_sameframe = <unsigned char*>sized(model.body_sameframe, sizeof(unsigned char))
    m.geom_sameframe = <unsigned char*>sized(model.geom_sameframe, sizeof(unsigned char))
    m.site_sameframe = <unsigned char*>sized(model.site_sameframe, sizeof(unsigned char))
    return 0


cdef void* sized(object array, size_t itemsize) except? NULL:
    if array.itemsize != itemsize:
        raise RuntimeError(f"pyx_pool cannot use this MuJoCo: a model array has the unexpected type {array.dtype}")
    return address(array)


cdef int point_at_data(DataArrays* d, object data) except -1:
    d.raw = <void*><size_t>data._address
    d.warning_counts = <int*>address(data.warning.number[:1])
    d.qpos = <double*>address(data.qpos)
    d.qvel = <double*>address(data.qvel)
    d.qacc_warmstart = <double*>address(data.qacc_warmstart)
    d.ctrl = <double*>address(data.ctrl)
    d.qfrc_applied = <double*>address(data.qfrc_applied)
    d.xfrc_applied = <double*>address(data.xfrc_applied)
    d.eq_active = <unsigned char*>address(data.eq_active)
    d.mocap_pos = <double*>address(data.mocap_pos)
    d.mocap_quat = <double*>address(data.mocap_quat)
    d.userdata = <double*>address(data.userdata)
    d.sensordata = <double*>address(data.sensordata)
    d.xpos = <double*>address(data.xpos)
    d.xmat = <double*>address(data.xmat)
    d.xipos = <double*>address(data.xipos)
    d.ximat = <double*>address(data.ximat)
    d.geom_xpos = <double*>address(data.geom_xpos)
    d.geom_xmat = <double*>address(data.geom_xmat)
    d.site_xpos = <double*>address(data.site_xpos)
    d.site_xmat = <double*>address(data.site_xmat)
    return 0


cdef inline void zero(double* values, Py_ssize_t count) noexcept nogil:
    if count:
        memset(values, 0, count * sizeof(double))


cdef void clear_inputs(Lane* lane) noexcept nogil:
    """Give every user input the value that it has in a new MjData."""
    cdef DataArrays* d = &lane.d
    cdef Py_ssize_t body, mocap
    zero(d.ctrl, lane.n.nu)
    zero(d.qfrc_applied, lane.n.nv)
    zero(d.xfrc_applied, 6 * lane.n.nbody)
    zero(d.userdata, lane.n.nuserdata)
    if lane.n.neq:
        memcpy(d.eq_active, lane.m.eq_active0, lane.n.neq)
    if lane.n.nmocap:
        for body in range(lane.n.nbody):
            mocap = lane.m.body_mocapid[body]
            if mocap >= 0:
                memcpy(d.mocap_pos + 3 * mocap, lane.m.body_pos + 3 * body, 3 * sizeof(double))
                memcpy(d.mocap_quat + 4 * mocap, lane.m.body_quat + 4 * body, 4 * sizeof(double))


cdef void load_state(Lane* lane, const double* state, const double* warmstart) noexcept nogil:
    if has_caches(lane):
        mj.resetData(lane.m.raw, lane.d.raw)
    mj.setState(lane.m.raw, lane.d.raw, state, mj.STATE_FULLPHYSICS)
    clear_inputs(lane)
    zero(lane.d.sensordata, lane.n.nsensordata)
    if warmstart == NULL:
        zero(lane.d.qacc_warmstart, lane.n.nv)
    else:
        memcpy(lane.d.qacc_warmstart, warmstart, lane.n.nv * sizeof(double))


cdef int take_warnings(Lane* lane) noexcept nogil:
    """Clear MuJoCo's warning counters and return them as status flags."""
    cdef int kind, flags = 0
    for kind in range(mj.NWARNING):
        if lane.d.warning_counts[2 * kind]:
            lane.d.warning_counts[2 * kind] = 0
            if kind == mj.WARN_BADQPOS or kind == mj.WARN_BADQVEL or kind == mj.WARN_BADQACC:
                flags |= DIVERGED
            else:
                flags |= BAD_CONTROL if kind == mj.WARN_BADCTRL else ENGINE_WARNING
    return flags
