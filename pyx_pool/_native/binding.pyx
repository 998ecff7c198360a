"""MuJoCo's C API, taken at run time from the library that `import mujoco` loaded.

No MuJoCo header is compiled in, so one build serves every version. The few layouts that are assumed are checked here
and in layout.py.
"""

from pyx_pool._native.arguments cimport address

import ctypes

import mujoco

from pyx_pool._native.layout import HEADER_WORDS, INTS, STRUCT_WORDS, WORDS, library, unsupported

cdef extern from "trap.h" nogil:
    ctypedef double (*Clock)() noexcept nogil
    ctypedef struct Hooks:
        void* (*swap_log_handler)(void*) noexcept nogil
        void* (*get_error_fn)() noexcept nogil
        void* (*get_warning_fn)() noexcept nogil
        void (*set_error_fn)(void*) noexcept nogil
        void (*set_warning_fn)(void*) noexcept nogil
        int warning_level, error_level
    Hooks trap_hooks
    int trap_call(Body body, void* argument, char* text, int* warned)
    void trap_call_outside(Body body, void* argument)
    void trap_wrap_clock(Clock* hook)
    void trap_unwrap_clock(Clock* hook)

cdef Clock* clock_hook
cdef int calls_in_progress = 0  # guarded by the GIL
cdef void** physics_hooks[7]


cdef bint call_trapped(Body body, void* argument, char* text, int* warned) noexcept nogil:
    return trap_call(body, argument, text, warned)


cdef void call_untrapped(Body body, void* argument) noexcept nogil:
    trap_call_outside(body, argument)


cdef void mute_profiler() noexcept:
    """The bindings install mjcb_time, which costs 1 µs a step. Until unmuted, it runs only outside our kernels."""
    global calls_in_progress
    calls_in_progress += 1
    trap_wrap_clock(clock_hook)


cdef void unmute_profiler() noexcept:
    global calls_in_progress
    calls_in_progress -= 1
    if calls_in_progress == 0:
        trap_unwrap_clock(clock_hook)


cdef bint has_global_callbacks() noexcept:
    cdef int i
    for i in range(7):
        if physics_hooks[i][0] != NULL:
            return True
    return False


cdef void* symbol(str name) except NULL:
    if not hasattr(library, name):
        raise unsupported(f"it has no {name}")
    return <void*><size_t>ctypes.cast(getattr(library, name), ctypes.c_void_p).value


cdef void bind_functions() except *:
    global clock_hook
    mj.step = <Stage>symbol("mj_step")
    mj.step1 = <Stage>symbol("mj_step1")
    mj.step2 = <Stage>symbol("mj_step2")
    mj.collision = <Stage>symbol("mj_collision")
    mj.forward = <Stage>symbol("mj_forward")
    mj.resetData = <Stage>symbol("mj_resetData")
    mj.setConst = <Stage>symbol("mj_setConst")
    mj.kinematics = <Stage>symbol("mj_kinematics")
    mj.comPos = <Stage>symbol("mj_comPos")
    mj.camlight = <Stage>symbol("mj_camlight")
    mj.comVel = <Stage>symbol("mj_comVel")
    mj.subtreeVel = <Stage>symbol("mj_subtreeVel")
    mj.fwdPosition = <Stage>symbol("mj_fwdPosition")
    mj.fwdVelocity = <Stage>symbol("mj_fwdVelocity")
    mj.sensorPos = <Stage>symbol("mj_sensorPos")
    mj.sensorVel = <Stage>symbol("mj_sensorVel")
    mj.rnePostConstraint = <Stage>symbol("mj_rnePostConstraint")
    mj.energyPos = <Stage>symbol("mj_energyPos")
    mj.energyVel = <Stage>symbol("mj_energyVel")
    mj.getState = <void (*)(void*, void*, double*, int) noexcept nogil>symbol("mj_getState")
    mj.setState = <void (*)(void*, void*, const double*, int) noexcept nogil>symbol("mj_setState")
    mj.jacSite = <void (*)(void*, void*, double*, double*, int) noexcept nogil>symbol("mj_jacSite")
    mj.error = <void (*)(const char*, ...) noexcept nogil>symbol("mju_error")
    mj.local2Global = <LocalToGlobal>symbol("mj_local2Global")
    clock_hook = <Clock*>symbol("mjcb_time")
    for i, name in enumerate(["passive", "control", "contactfilter", "sensor", "act_dyn", "act_gain", "act_bias"]):
        physics_hooks[i] = <void**>symbol(f"mjcb_{name}")


cdef void bind_handlers() except *:
    if hasattr(library, "_mjPRIVATE_setTlsLogHandler"):
        trap_hooks.swap_log_handler = <void* (*)(void*) noexcept nogil>symbol("_mjPRIVATE_setTlsLogHandler")
        trap_hooks.warning_level = int(mujoco.mjtLogLevel.mjLOG_WARNING)
        trap_hooks.error_level = int(mujoco.mjtLogLevel.mjLOG_ERROR)
    else:
        trap_hooks.get_error_fn = <void* (*)() noexcept nogil>symbol("_mjPRIVATE__get_tls_error_fn")
        trap_hooks.get_warning_fn = <void* (*)() noexcept nogil>symbol("_mjPRIVATE__get_tls_warning_fn")
        trap_hooks.set_error_fn = <void (*)(void*) noexcept nogil>symbol("_mjPRIVATE__set_tls_error_fn")
        trap_hooks.set_warning_fn = <void (*)(void*) noexcept nogil>symbol("_mjPRIVATE__set_tls_warning_fn")


cdef void read_enums() except *:
    mj.STATE_FULLPHYSICS = int(mujoco.mjtState.mjSTATE_FULLPHYSICS)
    mj.STATE_CTRL = int(mujoco.mjtState.mjSTATE_CTRL)
    mj.STATE_USER = int(mujoco.mjtState.mjSTATE_USER)
    mj.STATE_USERDATA = int(mujoco.mjtState.mjSTATE_USERDATA)
    mj.STAGE_ACC = int(mujoco.mjtStage.mjSTAGE_ACC)
    mj.DSBL_WARMSTART = int(mujoco.mjtDisableBit.mjDSBL_WARMSTART)
    mj.DSBL_SENSOR = int(mujoco.mjtDisableBit.mjDSBL_SENSOR)
    mj.ENBL_UNSUPPORTED = int(mujoco.mjtEnableBit.mjENBL_SLEEP) | int(getattr(mujoco.mjtEnableBit, "mjENBL_IPC", 0))
    mj.ENBL_ENERGY = int(mujoco.mjtEnableBit.mjENBL_ENERGY)
    mj.GEOM_HFIELD = int(mujoco.mjtGeom.mjGEOM_HFIELD)
    mj.NWARNING = int(mujoco.mjtWarning.mjNWARNING)
    mj.WARN_BADQPOS = int(mujoco.mjtWarning.mjWARN_BADQPOS)
    mj.WARN_BADQVEL = int(mujoco.mjtWarning.mjWARN_BADQVEL)
    mj.WARN_BADQACC = int(mujoco.mjtWarning.mjWARN_BADQACC)
    mj.WARN_BADCTRL = int(mujoco.mjtWarning.mjWARN_BADCTRL)
    mj.MAXVAL = mujoco.mjMAXVAL
    for name in ("CTRL", "QFRC_APPLIED", "XFRC_APPLIED"):
        mj.STATE_FORCES |= int(getattr(mujoco.mjtState, f"mjSTATE_{name}"))
    for name in ("EULER", "IMPLICIT", "IMPLICITFAST"):
        mj.SPLIT_INTEGRATORS |= 1 << int(getattr(mujoco.mjtIntegrator, f"mjINT_{name}"))


cdef void read_layout() except *:
    at.header_size, at.struct_size = HEADER_WORDS, STRUCT_WORDS
    at.nbody, at.nsite, at.body_geomnum = WORDS["nbody"], WORDS["nsite"], WORDS["body_geomnum"]
    at.disableflags, at.enableflags = INTS["disableflags"], INTS["enableflags"]
    at.integrator, at.bvactive = INTS["integrator"], INTS["bvactive"]
    at.iterations, at.timestep = INTS["iterations"], WORDS["timestep"]


cdef void warn_probe(void* warning) noexcept nogil:
    (<void (*)(const char*, ...) noexcept nogil>warning)("probe")


cdef void check_layouts() except *:
    cdef char text[TEXT_SIZE]
    cdef int warned = 0
    model = mujoco.MjModel.from_xml_string("<mujoco/>")
    data = mujoco.MjData(model)

    data.warning[1].number = 7
    counts = data.warning.number
    if counts.strides != (2 * sizeof(int),) or counts.base is None or (<int*>address(counts[:1]))[2] != 7:
        raise unsupported("mjWarningStat is not two ints")

    call_trapped(warn_probe, symbol("mju_warning"), text, &warned)
    if not warned or <bytes>text != b"probe":
        raise unsupported("its log messages have an unknown layout")


bind_functions()
bind_handlers()
read_enums()
read_layout()
check_layouts()
