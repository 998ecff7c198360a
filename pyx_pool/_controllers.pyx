"""Controllers that run inside the workers, without the GIL. controllers.py checks their arguments."""

from libc.string cimport memset

from pyx_pool._binding cimport address

ctypedef void (*ControlFunction)(int, int, const double*, const double*, double*) noexcept nogil

cdef struct Table:  # a scalar, (nu,) or (nbatch, nu) array; a stride of 0 broadcasts
    double* values
    Py_ssize_t env_stride, actuator_stride


cdef Table table(object array) except *:
    cdef int ndim = array.ndim
    return Table(<double*>address(array), array.shape[1] if ndim == 2 else 0, ndim > 0)


cdef inline double entry(Table* table, Py_ssize_t env, Py_ssize_t actuator) noexcept nogil:
    return table.values[env * table.env_stride + actuator * table.actuator_stride]


cdef class Controller:
    cdef void compute(
        self, Lane* lane, int step, const double* state, const double* sensordata, double* control
    ) noexcept nogil:
        pass


cdef class JointPD(Controller):
    cdef tuple arrays  # keeps the pointers below valid
    cdef Table kp, kd, target, limit
    cdef int64_t* qpos_index
    cdef int64_t* qvel_index
    cdef double* torque_per_ctrl

    def __cinit__(self, kp, kd, target, limit, qpos_index, qvel_index, torque_per_ctrl):
        self.arrays = (kp, kd, target, limit, qpos_index, qvel_index, torque_per_ctrl)
        self.kp, self.kd, self.target, self.limit = table(kp), table(kd), table(target), table(limit)
        self.qpos_index = <int64_t*>address(qpos_index)
        self.qvel_index = <int64_t*>address(qvel_index)
        self.torque_per_ctrl = <double*>address(torque_per_ctrl)

    cdef void compute(
        self, Lane* lane, int step, const double* state, const double* sensordata, double* control
    ) noexcept nogil:
        cdef Py_ssize_t i, env = lane.env
        cdef double torque, limit
        for i in range(lane.n.nu):
            torque = entry(&self.kp, env, i) * (entry(&self.target, env, i) - lane.d.qpos[self.qpos_index[i]])
            torque -= entry(&self.kd, env, i) * lane.d.qvel[self.qvel_index[i]]
            limit = entry(&self.limit, env, i)
            if torque > limit:  # a NaN passes through, and is flagged as a bad control
                torque = limit
            elif torque < -limit:
                torque = -limit
            control[i] = torque / self.torque_per_ctrl[i]


cdef class CFunction(Controller):
    cdef ControlFunction function
    cdef Py_ssize_t ncontrol

    def __cinit__(self, size_t function, Py_ssize_t ncontrol, bint reads_sensors):
        self.function = <ControlFunction>function
        self.ncontrol = ncontrol
        self.reads_sensors = reads_sensors

    cdef void compute(
        self, Lane* lane, int step, const double* state, const double* sensordata, double* control
    ) noexcept nogil:
        memset(control, 0, self.ncontrol * sizeof(double))
        self.function(<int>lane.env, step, state, sensordata, control)
