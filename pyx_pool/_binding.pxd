ctypedef void (*Stage)(void* model, void* data) noexcept nogil
ctypedef void (*Body)(void* argument) noexcept nogil

cdef enum:
    TEXT_SIZE = 512  # TRAP_TEXT_SIZE in _trap.h

cdef struct Api:
    Stage step, forward, resetData, setConst
    Stage kinematics, comPos, camlight, comVel, subtreeVel, fwdPosition, fwdVelocity, sensorPos, sensorVel
    void (*getState)(void* model, void* data, double* state, int spec) noexcept nogil
    void (*setState)(void* model, void* data, const double* state, int spec) noexcept nogil
    void (*jacSite)(void* model, void* data, double* jacp, double* jacr, int site) noexcept nogil
    void (*error)(const char* format, ...) noexcept nogil
    int (*isBad)(double value) noexcept nogil
    int STATE_FULLPHYSICS, DSBL_SENSOR, ENBL_SLEEP, GEOM_HFIELD
    int NWARNING, WARN_BADQPOS, WARN_BADQVEL, WARN_BADQACC, WARN_BADCTRL
    Py_ssize_t disableflags_offset, enableflags_offset  # bytes into mjModel

cdef Api mj

cdef bint call_trapped(Body body, void* argument, char* text, int* warned) noexcept nogil
cdef void call_untrapped(Body body, void* argument) noexcept nogil
cdef void mute_profiler() noexcept
cdef void unmute_profiler() noexcept
cdef bint has_global_callbacks() noexcept
cdef void* address(object array) except? NULL
