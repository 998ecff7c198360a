"""Where a substep's controls come from: an array, the joint PD law, or a C function. All run inside the workers."""

from cpython.pythread cimport PyThread_get_thread_ident
from libc.math cimport NAN

from pyx_pool._native.arguments cimport address, head
from pyx_pool._native.binding cimport mj
from pyx_pool._native.lanes cimport ModelArrays
from pyx_pool._native.platform cimport atom_replace

import ctypes
import sys
from types import FunctionType

import mujoco

from pyx_pool._native.arguments import check_range, floats
from pyx_pool.controllers import CONTROL_FUNCTION, PDController

ctypedef void (*ControlFunction)(int, int, const double*, const double*, double*) noexcept nogil

cdef int ON_JOINT = int(mujoco.mjtTrn.mjTRN_JOINT), INTEGRATOR = int(mujoco.mjtDyn.mjDYN_INTEGRATOR)
cdef int HINGE = int(mujoco.mjtJoint.mjJNT_HINGE), SLIDE = int(mujoco.mjtJoint.mjJNT_SLIDE)
cdef int FIXED_GAIN = int(mujoco.mjtGain.mjGAIN_FIXED), NO_BIAS = int(mujoco.mjtBias.mjBIAS_NONE)


cdef class Controller:
    """This one gives no controls, which leaves the model's defaults."""

    cdef int drive(self, Dispatcher dispatcher, Kernel kernel, Py_ssize_t nrow, Py_ssize_t chunk) except -1:
        """Run a kernel that calls this controller, and raise what the controller could not."""
        return dispatcher.run(kernel, nrow, chunk)

    cdef bint accepts(self, Lane* lane) noexcept nogil:
        return True

    cdef const double* compute(self, Lane* lane, int step, const double* state, const double* sensors) noexcept nogil:
        """Return the controls of the lane's row, or NULL. They may be written to `lane.control`."""
        return NULL


cdef class GivenControls(Controller):
    cdef void use(self, object array) noexcept:
        """`array` is checked, and is (nrow, ncontrol) or (nrow, nstep, ncontrol)."""
        cdef Py_ssize_t* shape = head(array).shape
        self.array, self.values = array, <double*>address(array)
        self.step_stride = shape[2] if head(array).ndim == 3 else 0
        self.row_stride = shape[1] * shape[2] if head(array).ndim == 3 else shape[1]

    cdef const double* compute(self, Lane* lane, int step, const double* state, const double* sensors) noexcept nogil:
        return self.values + lane.row * self.row_stride + step * self.step_stride


cdef struct Broadcast:  # a scalar, (nu,) or (nrow, nu) array
    double* values
    Py_ssize_t row_stride, actuator_stride


cdef inline double entry(Broadcast* array, Py_ssize_t row, Py_ssize_t actuator) noexcept nogil:
    return array.values[row * array.row_stride + actuator * array.actuator_stride]


cdef inline double torque_per_control(ModelArrays* m, Py_ssize_t actuator) noexcept nogil:
    return m.actuator_gear[6 * actuator] * m.actuator_gainprm[m.ngain * actuator]


cdef class JointPD(Controller):
    """It finds each motor's joint in the env's own model, as it is at this call."""

    cdef list arrays  # keeps the pointers below valid
    cdef Broadcast kp, kd, target, limit
    cdef int64_t refused, refused_env  # an actuator that is no motor, or -1

    def __cinit__(self, pd, Py_ssize_t nrow, Py_ssize_t nu):
        shapes = (nrow, nu), (nu,), ()
        self.arrays, self.refused = [], -1
        self.kp = self.broadcast(floats("PDController.kp", pd.kp, *shapes))
        self.kd = self.broadcast(floats("PDController.kd", pd.kd, *shapes))
        self.target = self.broadcast(floats("PDController.target", pd.target, *shapes))
        self.limit = self.broadcast(floats("PDController.torque_limit", pd.torque_limit, *shapes))
        check_range("PDController.torque_limit", self.arrays[3], 0, True)

    cdef Broadcast broadcast(self, array) except *:
        cdef int ndim = head(array).ndim
        self.arrays.append(array)
        return Broadcast(<double*>address(array), head(array).shape[1] if ndim == 2 else 0, ndim > 0)

    cdef int drive(self, Dispatcher dispatcher, Kernel kernel, Py_ssize_t nrow, Py_ssize_t chunk) except -1:
        dispatcher.run(kernel, nrow, chunk)
        if self.refused < 0:
            return 0
        name = mujoco.mj_id2name(dispatcher.shared_model, mujoco.mjtObj.mjOBJ_ACTUATOR, self.refused) or self.refused
        raise ValueError(
            f"PDController computes torques, but in env {self.refused_env} actuator {name!r} is not a motor on a "
            "hinge or slide joint. A position servo runs its own PD: pass its targets as `control`."
        )

    cdef bint accepts(self, Lane* lane) noexcept nogil:
        cdef ModelArrays* m = lane.m
        cdef Py_ssize_t i
        for i in range(lane.n.nu):  # a motor has one control, so this ends before it can run out of actuators
            if not (
                m.actuator_trntype[i] == ON_JOINT and m.jnt_type[m.actuator_trnid[2 * i]] in (HINGE, SLIDE)
                and m.actuator_gaintype[i] == FIXED_GAIN and m.actuator_biastype[i] == NO_BIAS
                and m.actuator_dyntype[i] != INTEGRATOR and torque_per_control(m, i) != 0
            ):
                if atom_replace(&self.refused, -1, i):
                    self.refused_env = lane.env
                return False
        return True

    cdef const double* compute(self, Lane* lane, int step, const double* state, const double* sensors) noexcept nogil:
        cdef ModelArrays* m = lane.m
        cdef Py_ssize_t i, joint, row = lane.row
        cdef double torque, limit
        for i in range(lane.n.nu):
            joint = m.actuator_trnid[2 * i]
            torque = entry(&self.kp, row, i) * (entry(&self.target, row, i) - lane.d.qpos[m.jnt_qposadr[joint]])
            torque -= entry(&self.kd, row, i) * lane.d.qvel[m.jnt_dofadr[joint]]
            limit = entry(&self.limit, row, i)
            if torque > limit:  # a NaN passes through, and is flagged as a bad control
                torque = limit
            elif torque < -limit:
                torque = -limit
            lane.control[i] = torque / torque_per_control(m, i)
        return lane.control


cdef list calling = []  # the (dispatcher, thread) of each call that is running a C function; guarded by the GIL
cdef object outer_hook


def catch_callback_error(unraisable):
    """ctypes hands a Python function's exception, Ctrl-C included, to sys.unraisablehook. Pass it on to the call."""
    cdef Dispatcher dispatcher
    if "ctypes callback" in (unraisable.err_msg or "") and unraisable.exc_value is not None:
        for dispatcher, thread in reversed(calling):
            if thread == PyThread_get_thread_ident() or dispatcher.team.has_current_thread():
                dispatcher.interrupt(unraisable.exc_value)
                return
    outer_hook(unraisable)


cdef class CFunction(Controller):
    cdef ControlFunction function
    cdef Py_ssize_t ncontrol

    def __cinit__(self, function, Py_ssize_t ncontrol):
        declared, expected = function.argtypes, CONTROL_FUNCTION._argtypes_  # None if it is straight from a CDLL
        if declared is not None and not (
            len(declared) == 5
            and tuple(declared[:2]) == expected[:2]
            and {expected[2], ctypes.c_void_p}.issuperset(declared[2:])
        ):
            raise TypeError(
                "a C control_callback must be void(int env, int step_index, double *state, double *sensordata, "
                f"double *control); this one takes ({', '.join([kind.__name__ for kind in declared])})"
            )
        self.function, self.ncontrol = (<ControlFunction*><size_t>ctypes.addressof(function))[0], ncontrol
        self.reads_sensors = True
        if self.function == NULL:
            raise ValueError("control_callback is a null function pointer")

    cdef int drive(self, Dispatcher dispatcher, Kernel kernel, Py_ssize_t nrow, Py_ssize_t chunk) except -1:
        global outer_hook
        call = dispatcher, PyThread_get_thread_ident()
        if not calling and sys.unraisablehook is not catch_callback_error:
            outer_hook, sys.unraisablehook = sys.unraisablehook, catch_callback_error
        calling.append(call)
        try:
            return dispatcher.run(kernel, nrow, chunk)
        finally:
            calling.remove(call)
            if not calling and sys.unraisablehook is catch_callback_error:
                sys.unraisablehook = outer_hook

    cdef const double* compute(self, Lane* lane, int step, const double* state, const double* sensors) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.ncontrol):  # so that a function that gives up is flagged
            lane.control[i] = NAN
        self.function(<int>lane.env, step, state, sensors, lane.control)
        return lane.control


cdef Controller native_controller(object callback, Py_ssize_t nrow, int spec, Py_ssize_t ncontrol):
    """Return the controller that runs `callback` inside the workers, or None if it is Python's to call."""
    if type(callback) is FunctionType:
        return None
    if isinstance(callback, PDController):
        if spec != mj.STATE_CTRL:
            raise ValueError("PDController writes ctrl only, so control_spec must be mjSTATE_CTRL")
        return JointPD(callback, nrow, ncontrol)
    if not callable(callback):
        raise TypeError(f"control_callback must be callable or a PDController, got {type(callback).__name__}")
    function = getattr(callback, "ctypes", callback)  # a numba cfunc has one
    return CFunction(function, ncontrol) if isinstance(function, ctypes._CFuncPtr) else None
