"""A lane is one thread's MjData. Every env passes through it, so nothing of one env may be left for the next."""

from libc.string cimport memcpy, memset

from pyx_pool._binding cimport address, mj


cdef int point_at_model(Model* m, object model) except -1:
    m.raw = <void*><size_t>model._address
    m.qpos0 = <double*>address(model.qpos0)
    m.body_mocapid = <int*>typed(model.body_mocapid, "int32")
    m.body_pos = <double*>address(model.body_pos)
    m.body_quat = <double*>address(model.body_quat)
    m.eq_active0 = <unsigned char*>address(model.eq_active0)
    m.actuator_gear = <double*>address(model.actuator_gear)
    m.actuator_gainprm = <double*>address(model.actuator_gainprm)
    m.ngain = model.actuator_gainprm.shape[1]
    m.geom_bodyid = <int*>typed(model.geom_bodyid, "int32")
    m.geom_pos = <double*>address(model.geom_pos)
    m.geom_quat = <double*>address(model.geom_quat)
    m.site_bodyid = <int*>typed(model.site_bodyid, "int32")
    m.site_pos = <double*>address(model.site_pos)
    m.site_quat = <double*>address(model.site_quat)
    m.geom_type = <int*>typed(model.geom_type, "int32")
    m.geom_dataid = <int*>typed(model.geom_dataid, "int32")
    m.hfield_adr = <int*>typed(model.hfield_adr, "int32")
    m.hfield_nrow = <int*>typed(model.hfield_nrow, "int32")
    m.hfield_ncol = <int*>typed(model.hfield_ncol, "int32")
    m.hfield_size = <double*>address(model.hfield_size)
    m.hfield_data = <float*>typed(model.hfield_data, "float32")
    m.body_bvhadr = <int*>typed(model.body_bvhadr, "int32")
    m.body_bvhnum = <int*>typed(model.body_bvhnum, "int32")
    m.bvh_child = <int*>typed(model.bvh_child, "int32")
    m.bvh_nodeid = <int*>typed(model.bvh_nodeid, "int32")
    m.bvh_aabb = <double*>address(model.bvh_aabb)
    m.geom_aabb = <double*>address(model.geom_aabb)
    m.body_sameframe = <unsigned char*>typed(model.body_sameframe, "uint8")
    m.geom_sameframe = <unsigned char*>typed(model.geom_sameframe, "uint8")
    m.site_sameframe = <unsigned char*>typed(model.site_sameframe, "uint8")
    return 0


cdef void* typed(object array, str dtype) except? NULL:
    if array.dtype != dtype:
        raise RuntimeError(f"pyx_pool cannot use this MuJoCo: a model array is {array.dtype} where {dtype} is expected")
    return address(array)


cdef int point_at_data(Data* d, object data) except -1:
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
    cdef Data* d = &lane.d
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
    if lane.n.caches:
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
