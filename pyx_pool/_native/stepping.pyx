"""A call of `step`: checks its arguments, runs the substeps, and gathers the results."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t

from pyx_pool._native.arguments cimport (
    address, check_callback_result, choice, chunk_of, env_rows, freeze, integer, is_table, new_table, optional_table,
    table,
)
from pyx_pool._native.binding cimport has_global_callbacks, mj
from pyx_pool._native.controllers cimport Controller, GivenControls, native_controller
from pyx_pool._native.dispatch cimport Dispatcher
from pyx_pool._native.outputs cimport capture
from pyx_pool._native.queries cimport first_sensors
from pyx_pool._native.shortcuts cimport FULL, NO_REFRESH, POSVEL, SENSORS
from pyx_pool._native.substeps cimport Substeps

import warnings

import mujoco
import numpy as np

from pyx_pool._native.arguments import floats

cdef dict CARRIES = {"carry": True, "zero": False}
cdef dict REFRESHES = {False: NO_REFRESH, True: FULL, "posvel": POSVEL}
cdef str CAPPED = (
    "this model caps the solver's iterations, and with a control_callback the pool zeroes the solver's warmstart "
    'before each substep. Pass warmstart="carry", which is what mj_step does, or warmstart="zero" to keep it so.'
)


cdef int use_control_spec(Substeps kernel, Dispatcher dispatcher, spec) except -1:
    if type(spec) is int and spec == mj.STATE_CTRL:
        kernel.spec = mj.STATE_CTRL
        kernel.ncontrol = kernel.nbounded = dispatcher.n.nu
        return 0
    kernel.spec = integer("control_spec", int(spec) if isinstance(spec, mujoco.mjtState) else spec, 0)
    if kernel.spec & ~mj.STATE_USER:
        raise ValueError(
            f"control_spec may hold only bits of mjSTATE_USER ({mj.STATE_USER}), got {kernel.spec}. "
            "Build it from mujoco.mjtState: the numbers differ between MuJoCo versions."
        )
    kernel.ncontrol = mujoco.mj_stateSize(dispatcher.shared_model, kernel.spec)
    kernel.nbounded = kernel.ncontrol - (dispatcher.n.nuserdata if kernel.spec & mj.STATE_USERDATA else 0)
    return 0


cdef Controller given_controls(Substeps kernel, control, Py_ssize_t nrow):
    if control is None:
        return Controller.__new__(Controller)
    cdef GivenControls given = GivenControls.__new__(GivenControls)
    if not is_table(control, nrow, kernel.ncontrol):
        control = floats("control", control, (nrow, kernel.ncontrol), (nrow, kernel.nstep, kernel.ncontrol))
    given.use(control)
    return given


cdef tuple run(Substeps kernel, Dispatcher dispatcher, state, bint with_sensors, Py_ssize_t chunk):
    """Take the substeps from `kernel.first` to `kernel.stop`. Return the states and the sensors, in new arrays."""
    cdef Py_ssize_t nrow = len(state)
    next_state = new_table(nrow, dispatcher.n.nstate)
    sensors = new_table(nrow, dispatcher.n.nsensordata) if with_sensors else None
    kernel.state_in, kernel.state_out = <double*>address(state), <double*>address(next_state)
    kernel.sensors_out = <double*>address(sensors)
    kernel.controller.drive(dispatcher, kernel, nrow, chunk)
    return next_state, sensors


cdef tuple run_with_callback(
    Substeps kernel, Dispatcher dispatcher, callback, state, sensors, bint return_sensor, Py_ssize_t chunk
):
    """Take one substep of every env at a time. The callback gets new, read-only arrays, so it may keep them."""
    cdef GivenControls given = GivenControls.__new__(GivenControls)
    cdef Py_ssize_t nrow = len(state)
    cdef bint with_sensors = sensors is not None
    cdef int step
    leftovers = None
    if has_global_callbacks() or dispatcher.n.plugins:
        leftovers = new_table(nrow, dispatcher.n.ninput + dispatcher.n.nsensordata)
    kernel.controller, kernel.leftovers = given, <double*>address(leftovers)
    for step in range(kernel.nstep):
        if dispatcher.failed:
            break
        PyErr_CheckSignals()
        freeze(state)
        if with_sensors:
            freeze(sensors)
        control = callback(step, state, sensors)
        check_callback_result(control, nrow, kernel.ncontrol)
        given.use(control)
        kernel.first, kernel.stop = step, step + 1
        if kernel.stop == kernel.nstep:
            with_sensors = return_sensor
        state, sensors = run(kernel, dispatcher, state, with_sensors, chunk)
        kernel.warmstart_in = kernel.warmstart_out
    return state, sensors


def step(
    Dispatcher dispatcher, state, nstep, env_ids, control_spec, control, callback, bint callback_sensordata, sensors,
    first_warmstart, warmstart, bint return_sensor, bint return_control, bint return_warmstart, outputs, trajectory,
    refresh, chunk_size, /,
):
    """Do `BatchEnvPool.step`. Every array that the kernel points to is held here until the threads finish."""
    cdef Substeps kernel = Substeps.__new__(Substeps)
    cdef Py_ssize_t nrow = dispatcher.nbatch, chunk = chunk_of(chunk_size)
    cdef int sensed = SENSORS if dispatcher.n.nsensordata else 0
    if env_ids is not None:
        env_ids = env_rows(env_ids, dispatcher.nbatch, "in a step")
        kernel.env_ids, nrow = <int64_t*>address(env_ids), len(env_ids)
    state = table("initial_state", state, nrow, dispatcher.n.nstate)
    sensors = optional_table("initial_sensordata", sensors, nrow, dispatcher.n.nsensordata)
    first_warmstart = optional_table("initial_warmstart", first_warmstart, nrow, dispatcher.n.nv)
    kernel.nstep = kernel.stop = integer("nstep", nstep, 1)
    kernel.mode = choice("post_step_forward_sensor", refresh, REFRESHES)
    kernel.carry = callback is None if warmstart is None else choice("warmstart", warmstart, CARRIES)
    kernel.watches_solver = warmstart is None and not (kernel.carry or nstep == 1 or dispatcher.told_of_warmstart)
    use_control_spec(kernel, dispatcher, control_spec)
    if callback is None:
        if not callback_sensordata or sensors is not None:
            raise ValueError("callback_sensordata=False and initial_sensordata need a control_callback")
        kernel.controller = given_controls(kernel, control, nrow)
    elif control is not None:
        raise ValueError("control and control_callback are mutually exclusive")
    else:
        kernel.controller = native_controller(callback, nrow, kernel.spec, kernel.ncontrol)
    cdef bint in_python = kernel.controller is None
    cdef bint reads_sensors = callback_sensordata and (in_python or kernel.controller.reads_sensors)

    kernel.outputs = capture(dispatcher, "outputs", outputs, nrow, 0)
    kernel.trajectory = capture(dispatcher, "trajectory", trajectory, nrow, kernel.nstep)
    kernel.each_wants = (sensed if reads_sensors else 0) | (0 if kernel.trajectory is None else kernel.trajectory.wants)
    kernel.last_wants = sensed | kernel.each_wants | (0 if kernel.outputs is None else kernel.outputs.wants)
    controls = np.zeros((nrow, kernel.nstep, kernel.ncontrol)) if return_control else None
    last_warmstart = new_table(nrow, dispatcher.n.nv) if return_warmstart or (in_python and kernel.carry) else None
    kernel.warmstart_in, kernel.warmstart_out = <double*>address(first_warmstart), <double*>address(last_warmstart)
    kernel.controls_out = <double*>address(controls)

    dispatcher.clear_status()
    if not reads_sensors:
        sensors = None
    else:
        sensors = first_sensors(dispatcher, kernel.env_ids, state, chunk) if sensors is None else sensors.copy()
    if in_python:
        state, sensors = run_with_callback(kernel, dispatcher, callback, state.copy(), sensors, return_sensor, chunk)
    else:
        kernel.sensors_in = <double*>address(sensors)
        state, sensors = run(kernel, dispatcher, state, return_sensor, chunk)
    dispatcher.report(True)
    if kernel.capped:
        dispatcher.told_of_warmstart = True
        warnings.warn(CAPPED, stacklevel=2)  # the line that called the pool

    results = [state]
    if return_sensor:
        results.append(sensors)
    if return_control:
        results.append(controls)
    if return_warmstart:
        results.append(last_warmstart)
    if kernel.outputs is not None:
        results.append(kernel.outputs.arrays)
    if kernel.trajectory is not None:
        results.append(kernel.trajectory.arrays)
    return tuple(results) if len(results) > 1 else state
