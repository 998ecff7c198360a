ctypedef void (*Stage)(void* model, void* data) noexcept nogil
ctypedef void (*Body)(void* argument) noexcept nogil
ctypedef void (*LocalToGlobal)(
    void* data, double* xpos, double* xmat, const double* pos, const double* quat, int body, unsigned char sameframe
) noexcept nogil

cdef enum:
    TEXT_SIZE = 512  # TRAP_TEXT_SIZE in trap.h

cdef struct Api:
    Stage step, step1, step2, forward, collision, resetData, setConst
    Stage kinematics, comPos, camlight, comVel, subtreeVel, fwdPosition, fwdVelocity, sensorPos, sensorVel
    Stage rnePostConstraint, energyPos, energyVel
    void (*getState)(void* model, void* data, double* state, int spec) noexcept nogil
    void (*setState)(void* model, void* data, const double* state, int spec) noexcept nogil
    void (*jacSite)(void* model, void* data, double* jacp, double* jacr, int site) noexcept nogil
    void (*error)(const char* format, ...) noexcept nogil
    LocalToGlobal local2Global
    double MAXVAL
    int STATE_FULLPHYSICS, STATE_CTRL, STATE_USER, STATE_USERDATA, DSBL_SENSOR, DSBL_WARMSTART, ENBL_ENERGY
    int GEOM_HFIELD, STAGE_ACC
    int ENBL_UNSUPPORTED  # the features that keep data outside the state
    int NWARNING, WARN_BADQPOS, WARN_BADQVEL, WARN_BADQACC, WARN_BADCTRL
    int STATE_FORCES  # the user inputs that only mj_step2 reads
    int SPLIT_INTEGRATORS  # a bit for each integrator under which mj_step1 and mj_step2 equal mj_step

cdef struct ModelLayout:  # of the mjModel struct
    Py_ssize_t header_size, struct_size, nbody, nsite, body_geomnum, timestep  # in words
    Py_ssize_t disableflags, enableflags, integrator, iterations, bvactive  # in ints

cdef Api mj
cdef ModelLayout at

cdef bint call_trapped(Body body, void* argument, char* text, int* warned) noexcept nogil
cdef void call_untrapped(Body body, void* argument) noexcept nogil
cdef void mute_profiler() noexcept
cdef void unmute_profiler() noexcept
cdef bint has_global_callbacks() noexcept
