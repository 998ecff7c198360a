"""Controllers that run inside the workers, without the GIL. controllers.py checks their arguments."""

from libc.math cimport NAN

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

    def __cinit__(self, kp, kd, target, limit, qpos_index, qvel_index):
        self.arrays = (kp, kd, target, limit, qpos_index, qvel_index)
        self.kp, self.kd, self.target, self.limit = table(kp), table(kd), table(target), table(limit)
        self.qpos_index = <int64_t*>address(qpos_index)
        self.qvel_index = <int64_t*>address(qvel_index)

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
            control[i] = torque / (lane.m.actuator_gear[6 * i] * lane.m.actuator_gainprm[lane.m.ngain * i])


cdef class CFunction(Controller):
    cdef ControlFunction function
    cdef Py_ssize_t ncontrol

    def __cinit__(self, size_t function, Py_ssize_t ncontrol, bint reads_sensors):
        self.function = <ControlFunction>function
        self.ncontrol = ncontrol
        self.reads_state, self.reads_sensors = True, reads_sensors

    cdef void compute(
        self, Lane* lane, int step, const double* state, const double* sensordata, double* control
    ) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.ncontrol):  # ctypes and numba drop exceptions; this way the env is flagged
            control[i] = NAN
        self.function(<int>lane.env, step, state, sensordata, control)
